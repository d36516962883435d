// Reduction modulo any prime with a spare bit, on the integer tensor cores. It takes N + 1
// multiplies where Montgomery's takes N^2 + N, and values stay in plain form.
//
// Let R = 2^(32 N), and let p have BITS bits, with p < R / 2. Of a product t, the lowest KEPT limbs
// are kept as `low`. Byte i of the N limbs above them is worth 2^(32 KEPT + 8 i) mod p, which is
// row i of the matrix in fold.cuh. So t = s (mod p), for s = low + fold(the N limbs).
//
// The size of s. KEPT is N if p has at most 17 spare bits, and else N - 1. So low < 2^(BITS + 17),
// and any t < 16 p^2 that has 2 N limbs also fits KEPT + N limbs. The fold is at most 4 N 255 p,
// which is below 2^15 p. So s < 2^(BITS + 18).
//
// The quotient. Let U = 2^(BITS - 10). The sum L of both terms' whole units U is above s / U - 2,
// at most s / U, and below 2^28. With the reciprocal m = floor(2^32 U / p), q = floor(L m / 2^32)
// is at most s / p, and above s / p - 2 U / p - L / 2^32 - 1. As 2 U / p < 1 / 256 and
// L / 2^32 < 1 / 16, it follows that 0 <= s - q p < 9 p / 8 < R. So s - q p is computed modulo R.
#pragma once
#include "mulmod_variants/tensor/fold.cuh"

namespace ecc::tensor {

constexpr int BITS = ECC_TENSOR_BITS, KEPT = ECC_TENSOR_KEPT_LIMBS;
constexpr int UNIT_BITS = ECC_TENSOR_UNIT_BITS, SPARE_BITS = 32 * N - BITS;
static_assert(SPARE_BITS >= 1 && 32 * KEPT <= BITS + 17 && UNIT_BITS == BITS - 10);

// constants.py fills these. `offset` is the least multiple of p with offset 2^(32 KEPT) >= 4 p^2.
struct Constants {
  Words<N> p, twice_p, r_minus_p, offset, reciprocal;
};

}  // namespace ecc::tensor

__constant__ ecc::tensor::Constants TENSOR_CONSTANTS;

namespace ecc::tensor {

ECC_FN u32 whole_units(const Words<N + 1>& a) {
  const auto two = a.slice<2>(UNIT_BITS / 32);
  return __funnelshift_r(two[0], two[1], UNIT_BITS % 32);
}

// Returns a value below 9 p / 8 that is t modulo p. All threads of a warp must call this together.
ECC_FN Words<N> reduce(const Words<2 * N>& t) {
  ECC_CHECK(t.slice<1>(KEPT + N).is_zero(), "the input fits KEPT + N limbs");
  auto low = t.slice<KEPT>(0).slice<N + 1>(0), folded = fold(t.slice<N>(KEPT));
  ECC_CHECK(bounds::below(folded, bounds::times(1 << 15, TENSOR_CONSTANTS.p)),
            "the fold is below 2^15 p");
  const u32 units = whole_units(low) + whole_units(folded);
  ECC_CHECK(units < 1 << 28, "the sum has fewer than 2^28 units");
  const u32 quotient = u64{units} * TENSOR_CONSTANTS.reciprocal[0] >> 32;

  // The two terms serve as the even and odd accumulators of product.cuh.
  const Words<N> r_minus_p = TENSOR_CONSTANTS.r_minus_p;
  WideChain<(N + 1) / 2>::mad(low.limb, r_minus_p.limb, quotient, 0);
  WideChain<N / 2>::mad(folded.limb + 1, r_minus_p.limb + 1, quotient, 0);
  auto result = low.slice<N>(0);
  add(result, result, folded.slice<N>(0));
  ECC_CHECK(bounds::below(bounds::times(8, result), bounds::times(9, TENSOR_CONSTANTS.p)),
            "the result is below 9 p / 8");
  return result;
}

}  // namespace ecc::tensor
