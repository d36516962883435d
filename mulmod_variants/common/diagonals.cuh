// The products of product.cuh, with carry chains that follow the diagonals of the schoolbook square
// in place of its rows. No chain then leaves a carry, which saves two instructions for each limb.
#pragma once
#include "mulmod_variants/bounds.cuh"
#include "mulmod_variants/common/product.cuh"

namespace ecc {

// Returns a b. The top limbs must sum to 2^32 at most, as they do if a and b have a spare bit: two
// chains end on one pair, with products of those limbs and a carry each.
template <int N>
ECC_FN SplitProduct<N> diagonal_product(const Words<N>& a, const Words<N>& b) {
  ECC_CHECK(u64{a[N - 1]} + b[N - 1] <= u64{1} << 32, "the top limbs sum to 2^32 at most");
  SplitProduct<N> sum{};
  Diagonals<N>::all(sum.side[0].limb, sum.side[1].limb, a.limb, b.limb);
  return sum;
}

// The product of a field with spare bits, unless it names another, such as that of karatsuba.cuh.
struct DiagonalProduct {
  template <int N>
  static ECC_FN Words<2 * N> of(const Words<N>& a, const Words<N>& b) {
    return diagonal_product(a, b).merged();
  }
};

// Returns a^2, for any a.
template <int N>
ECC_FN Words<2 * N> diagonal_square(const Words<N>& a) {
  SplitProduct<N> above{};
  Diagonals<N>::above_diagonal(above.side[0].limb, above.side[1].limb, a.limb, a.limb);
  return completed_square(above.merged(), a);
}

}  // namespace ecc
