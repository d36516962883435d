// Schoolbook products on even and odd accumulators (gECC, sections 4.1.2 and 4.1.3).
//
// IMAD.WIDE adds a 64-bit product to an aligned register pair. Products that start at an even limb
// go to one accumulator and those that start at an odd limb to another, so each stays aligned, each
// half row is one carry chain, and no register has to move.
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc {

// A product, held as the integer side[0] + side[1] of N + ROWS limbs. Both sides are indexed by
// limb position.
template <int N, int ROWS = N>
struct SplitProduct {
  Words<N + ROWS + 1> side[2];

  ECC_FN Words<N + ROWS> merged() const {
    Words<N + ROWS> sum;
    sum[0] = side[0][0];
    Chain<N + ROWS - 1>::add(sum.limb + 1, side[0].limb + 1, side[1].limb + 1);
    return sum;
  }
};

// Returns a b, with N ROWS multiplies. ROWS must divide N.
template <int N, int ROWS>
ECC_FN SplitProduct<N, ROWS> product(const Words<N>& a, const Words<ROWS>& b) {
  SplitProduct<N, ROWS> sum{};
  Schoolbook<N, ROWS>::all(sum.side[0].limb, sum.side[1].limb, a.limb, b.limb);
  return sum;
}

// Returns a^2, from the sum of the products a[i] a[j] with i < j: twice that, plus the diagonal.
template <int N>
ECC_FN Words<2 * N> completed_square(Words<2 * N> above_diagonal, const Words<N>& a) {
  shift_left(above_diagonal, 1);
  WideChain<N>::add_squares(above_diagonal.limb, a.limb);
  return above_diagonal;
}

// Returns a^2, with N (N + 1) / 2 multiplies.
template <int N>
ECC_FN Words<2 * N> squared(const Words<N>& a) {
  SplitProduct<N> above{};
  Schoolbook<N, N>::above_diagonal(above.side[0].limb, above.side[1].limb, a.limb, a.limb);
  return completed_square(above.merged(), a);
}

}  // namespace ecc
