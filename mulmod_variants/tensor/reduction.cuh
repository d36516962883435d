// Reduction modulo any prime with a spare bit, on the integer tensor cores. It takes the time of
// N + 1 wide multiplies where Montgomery's takes N^2 + N, and values stay in plain form.
//
// Let R = 2^(32 N), and let p have BITS bits, with p < R / 2. Of a product t, the lowest KEPT limbs
// are kept as `low`. Byte i of the N limbs above them is worth 2^(32 KEPT + 8 i) mod p, which is
// row i of the matrix in fold.cuh. So t = s (mod p), for s = low + fold(the N limbs).
//
// The size of s. KEPT is N if p has at most 17 spare bits, and else N - 1. So low < 2^(BITS + 17),
// and any t < 16 p^2 that has 2 N limbs also fits KEPT + N limbs. The fold is at most 4 N 255 p,
// which is below 2^15 p. So s < 2^(BITS + 18).
//
// The quotient. Let U = 2^(BITS - 10). L counts the whole units U of up to three terms of s, and
// leaves out less than one more. So s / U - 4 < L <= s / U < 2^28. With m = floor(2^32 U / p), the
// quotient q = floor(L m / 2^32) is at most s / p, and above s / p - 4 U / p - L / 2^32 - 1. As
// 4 U / p < 1 / 128 and L / 2^32 < 1 / 16, it follows that 0 <= s - q p < 9 p / 8 < R. So s - q p
// is computed modulo R.
#pragma once
#include "mulmod_variants/tensor/fold.cuh"

namespace ecc::tensor {

constexpr int BITS = ECC_TENSOR_BITS, KEPT = ECC_TENSOR_KEPT_LIMBS;
constexpr int UNIT_BITS = ECC_TENSOR_UNIT_BITS, SPARE_BITS = 32 * N - BITS;
static_assert(SPARE_BITS >= 1 && 32 * KEPT <= BITS + 17 && UNIT_BITS == BITS - 10);

// constants.py fills these. `offset` is the least multiple of p with offset 2^(32 KEPT) >= 4 p^2.
// The bias of folded.cuh is given modulo R, and in whole units.
struct Constants {
  Words<N> p, twice_p, r_minus_p, offset, reciprocal, bias, bias_units;
  // These are the 16-bit halves of the limbs of R - p.
  Sums minus_p;
};

}  // namespace ecc::tensor

__constant__ ecc::tensor::Constants TENSOR_CONSTANTS;

namespace ecc::tensor {

ECC_FN u32 whole_units(const Words<N + 1>& a) {
  const auto two = a.slice<2>(UNIT_BITS / 32);
  return __funnelshift_r(two[0], two[1], UNIT_BITS % 32);
}

ECC_FN u32 quotient_of(u32 units) { return __umulhi(units, TENSOR_CONSTANTS.reciprocal[0]); }

// Returns even + odd - q p modulo R, for the quotient q that these units give. The two terms serve
// as the accumulators of product.cuh.
ECC_FN Words<N> take_quotient(Words<N + 1> even, Words<N + 1> odd, u32 units) {
  const u32 quotient = quotient_of(units);
  const Words<N> r_minus_p = TENSOR_CONSTANTS.r_minus_p;
  WideChain<(N + 1) / 2>::mad(even.limb, r_minus_p.limb, quotient, 0);
  WideChain<N / 2>::mad(odd.limb + 1, r_minus_p.limb + 1, quotient, 0);
  auto result = even.slice<N>(0);
  add(result, result, odd.slice<N>(0));
  return result;
}

// Returns low + sums - q p modulo R, for a prime with at most 6 spare bits. A unit then has at
// least 16 bits of the top limb below it, and the lower limbs add less than 2^16 there. The
// quotient is below 2^15, so its products with half limbs fit beside the sums. Unlike wide
// multiplies, these run while the ALU adds.
template <int SHIFT = UNIT_BITS - 32 * (N - 1)>
ECC_FN Words<N> take_short_quotient(Words<N> low, Sums sums) {
  const u32 quotient = quotient_of((low[N - 1] >> SHIFT) + (sums.lower[N - 1] >> SHIFT) +
                                   (sums.upper[N - 1] >> (SHIFT - 16)));
  ECC_CHECK(quotient < 1 << 15, "the quotient is below 2^15");
#pragma unroll
  for (int i = 0; i < N; i++) {
    ECC_CHECK((sums.lower[i] | sums.upper[i]) >> 31 == 0, "two joined columns are below 2^31");
    sums.lower[i] += quotient * TENSOR_CONSTANTS.minus_p.lower[i];
    sums.upper[i] += quotient * TENSOR_CONSTANTS.minus_p.upper[i];
  }
  shift_left(sums.upper, 16);
  add(low, low, sums.lower);
  add(low, low, sums.upper);
  return low;
}

// Returns a value below 9 p / 8 that is t modulo p. All threads of a warp must call this together.
ECC_FN Words<N> reduce(const Words<2 * N>& t) {
  ECC_CHECK(t.slice<1>(KEPT + N).is_zero(), "the input fits KEPT + N limbs");
  const Sums sums = fold(t.slice<N>(KEPT));
  ECC_CHECK(bounds::below(sums.merged(), bounds::times(1 << 15, TENSOR_CONSTANTS.p)),
            "the fold is below 2^15 p");
  Words<N> result;
  if constexpr (SPARE_BITS <= 6) {
    result = take_short_quotient(t.slice<N>(0), sums);
  } else {
    const auto low = t.slice<KEPT>(0).slice<N + 1>(0), folded = sums.merged();
    const u32 units = whole_units(low) + whole_units(folded);
    ECC_CHECK(units < 1 << 28, "the sum has fewer than 2^28 units");
    result = take_quotient(low, folded, units);
  }
  ECC_CHECK(bounds::below(bounds::times(8, result), bounds::times(9, TENSOR_CONSTANTS.p)),
            "the result is below 9 p / 8");
  return result;
}

}  // namespace ecc::tensor
