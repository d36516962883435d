// The inputs of a multi-scalar multiplication, and the logarithm of its sum.
//
// Point i is the generator times the 64-bit tag of row i. The tags are distinct and unrelated, and
// no timed kernel gets them. So the sum is the generator times the sum of k[i] tag[i].
#pragma once
#include "ecops/inputs/random_inputs.cuh"
#include "mulmod_variants/common/safegcd.cuh"

namespace ecc {

template <class Curve, class Plain>
ECC_FN Plain scalar_from(u64 state) {
  constexpr int LIMBS = (Curve::ORDER_BITS + 31) / 32;
  Plain k{}, difference;
  do {
    for (int i = 0; i < LIMBS; i++) k[i] = u32(scramble(state += 0x9e3779b97f4a7c15));
    k[LIMBS - 1] >>= 32 * LIMBS - Curve::ORDER_BITS;
  } while (!sub(difference, k, Curve::Scalar::Modulus::constants().p));
  return k;
}

template <class Curve, class Plain>
ECC_FN void uniform_scalars(u32 rows, u32 seed, Plain* k) {
  for_own_rows(rows, [&](u32 row) { k[row] = scalar_from<Curve, Plain>(row_tag(seed, row)); });
}

template <class Curve, class Plain>
ECC_FN void equal_scalars(u32 rows, u32 seed, Plain* k) {
  for_own_rows(rows, [&](u32 row) { k[row] = scalar_from<Curve, Plain>(row_tag(seed, 0)); });
}

// Nine scalars in ten are 0 or 1, with equal chances. The others are uniform.
template <class Curve, class Plain>
ECC_FN void sparse_scalars(u32 rows, u32 seed, Plain* k) {
  for_own_rows(rows, [&](u32 row) {
    const u64 tag = row_tag(seed, row);
    // As an arm of ?:, CUDA 13.0 left the upper limbs of Plain{{bit}} without their zeros.
    Plain value{};
    value[0] = tag % 2;
    if (tag % 20 < 2) value = scalar_from<Curve, Plain>(tag);
    k[row] = value;
  });
}

template <class Curve>
ECC_FN Affine<Curve> quickly_affine(const Jacobian<Curve>& p) {
  const auto w = invert_safegcd(p.z), ww = w.square();
  return {p.x * ww, p.y * (ww * w)};
}

// Entry 256 j + d of the table is the generator times d 256^j.
template <class Curve>
ECC_FN void multiples_by_byte(u32 rows, Affine<Curve>* table) {
  for_own_rows(rows, [&](u32 row) {
    const u64 factor = u64{row % 256} << row / 256 * 8;
    auto sum = Jacobian<Curve>::infinity();
#pragma unroll 1
    for (int bit = row / 256 * 8 + 7; bit >= 0; bit--) {
      sum = sum.doubled();
      if (factor >> bit & 1) sum = sum.plus_vartime(Affine<Curve>::generator());
    }
    table[row] = quickly_affine(sum);
  });
}

template <class Curve, class Plain>
ECC_FN void points_with_known_logarithms(u32 rows, u32 seed, const Affine<Curve>* table, Plain* x,
                                         Plain* y) {
  for_own_rows(rows, [&](u32 row) {
    const u64 tag = row_tag(seed, row);
    auto sum = Jacobian<Curve>::infinity();
#pragma unroll 1
    for (int j = 0; j < 8; j++) sum = sum.plus_vartime(table[256 * j + (tag >> 8 * j & 255)]);
    quickly_affine(sum).to_plain(x[row], y[row]);
  });
}

// Each of the first `parts` threads writes the integer sum of k[i] tag[i] over its share of the
// rows. `seed` is that of the points. A sum has twice an element's limbs.
template <class Curve, int N>
ECC_FN void sum_logarithms(u32 parts, u32 rows, u32 seed, const Words<N>* k, Words<N>* sums) {
  if (thread_index() >= parts) return;
  Words<2 * N> total{};
  for (u32 row = thread_index(); row < rows; row += parts) {
    const u64 tag = row_tag(seed, row);
    const Words<N> scalar = k[row];
#pragma unroll
    for (int half = 0; half < 2; half++) {
      u64 column = 0;
#pragma unroll
      for (int i = 0; i < N + 3 - half; i++) {
        column += u64{i < N ? scalar[i % N] : 0} * u32(tag >> 32 * half) + total[half + i];
        total[half + i] = u32(column), column >>= 32;
      }
    }
  }
  reinterpret_cast<Words<2 * N>*>(sums)[thread_index()] = total;
}

}  // namespace ecc
