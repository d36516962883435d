// Point multiplications in constant time on any built-in or user-defined curve.
//
// They assume only that the point is infinity or has the prime order n, and that k < n. The order
// may be shorter or longer than the prime, and the field may have any number of limbs. They do not
// use the endomorphism of a = 0: with a cofactor it may not exist, or not multiply by one scalar.
#pragma once
#include "ecops/tuned/fixed_base.cuh"
#include "ecops/tuned/variable_base.cuh"
#include "mulmod_variants/common/called.cuh"

namespace ecc::tuned::general {

// With more than 8 limbs inlined, ptxas keeps carries in registers by predicated instructions, and
// the time then depends on the carries. With a call for each product it does not.
template <class Curve>
using WithoutSpills = std::conditional_t<(Curve::Field::N > 8), Calling<Curve>, Curve>;

// In this Lookup for fixed_base.cuh, all threads read the whole window, so that each load is one
// broadcast. Shuffled is faster, but needs an even number of limbs.
struct Broadcast {
  static constexpr int WIDTH = 5;
  static constexpr bool VARTIME = false;

  template <class Curve>
  static ECC_FN Affine<Curve> entry(const Affine<Curve>* window, u32 index) {
    Affine<Curve> chosen{};
#pragma unroll 2
    for (u32 i = 0; i < 1 << (WIDTH - 1); i++) take_if_equal(i, index, window[i], chosen);
    return chosen;
  }
};

// The declaration reserves ELEMENTS_PER_BIT field elements for each bit of the order.
template <class Curve, int ELEMENTS_PER_BIT>
ECC_FN void build_table(Affine<Curve>* table) {
  using Layout = Digits<Curve::ORDER_BITS, Broadcast::WIDTH>;
  static_assert(2 * Layout::COUNT * Layout::ENTRIES <= ELEMENTS_PER_BIT * Curve::ORDER_BITS);
  build_windows<Curve, Broadcast>(table);
}

template <class Inlined, class Plain, class Curve = WithoutSpills<Inlined>>
ECC_FN void fixed_base(u32 rows, const Plain* k, Plain* x, Plain* y, u32* z, u32* prefix,
                       const Affine<Inlined>* table) {
  tuned::fixed_base<Curve, Broadcast>(rows, k, x, y, z, prefix,
                                      reinterpret_cast<const Affine<Curve>*>(table));
}

// Returns k P. All threads of a block must call this together. digits.cuh shows that only the last
// addition can be exceptional. If P is infinity, every entry has y = 0, so every z is zero.
template <class Curve, class Plain>
ECC_FN Jacobian<Curve> multiple(const Plain& k, const Affine<Curve>& base) {
  using Layout = Digits<Curve::ORDER_BITS, Scanned::WIDTH>;
  Affine<Curve> odd_multiples[Layout::ENTRIES];
  const auto step = doubled(Jacobian<Curve>::from_affine(base));
  progression<Layout::ENTRIES, true>(scaled(base, step.z), {step.x, step.y}, step.z, odd_multiples);

  auto digits = Layout::modulo(k, GROUP_ORDER);
  Digit digit = digits.next();
  const auto term = [&] {
    return negated_if(digit.negative, Scanned::entry(odd_multiples, digit.index));
  };
  auto total = Jacobian<Curve>::from_affine(term());
#pragma unroll 1
  for (int window = 1; window < Layout::COUNT; window++) {
    // The warps of a block then fetch the same code.
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < Scanned::WIDTH; i++) total = doubled(total);
    digit = digits.next();
    total = plus(total, term());
  }
  return fix_exceptional_sum(total, term(), terms_were_equal(total.x, total.z), false);
}

template <class Inlined, class Plain, class Curve = WithoutSpills<Inlined>>
ECC_FN void variable_base(u32 rows, const Plain* k, const Plain* x1, const Plain* y1, Plain* x,
                          Plain* y, u32* z, u32* prefix) {
  BatchToAffine<Curve>{x, y, z, prefix}.compute(rows, [&](u32 row, bool exists) {
    const u32 source = exists ? row : 0;
    return multiple(k[source], Affine<Curve>::from_plain(x1[source], y1[source]));
  });
}

}  // namespace ecc::tuned::general
