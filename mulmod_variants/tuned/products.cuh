// Products with fewer instructions beside their multiplies than those of product.cuh, which follow
// gECC. They take any operands.
#pragma once
#include "mulmod_variants/common/weak.cuh"

namespace ecc {

struct TunedProducts : ReductionDefaults {
  // The carries of both sides share register pairs, so no move has to clear a pair's high word.
  template <int N>
  static ECC_FN SplitProduct<N> multiply(const Words<N>& a, const Words<N>& b) {
    SplitProduct<N> sum{};
    Diagonals<N>::with_carries(sum.side[0].limb, sum.side[1].limb, a.limb, b.limb);
    return sum;
  }

  template <int N>
  static ECC_FN Words<2 * N> square(const Words<N>& a) {
    return completed_square(above_diagonal(a), a);
  }

  // Returns the sum of the products a[i] a[j] with i < j. Its lowest and highest limbs are zero.
  template <int N>
  static ECC_FN Words<2 * N> above_diagonal(const Words<N>& a) {
    Words<2 * N> even{}, odd{};
    Diagonals<N>::above_diagonal(even.limb, odd.limb, a.limb, a.limb);
    ECC_NO_CARRY(Chain<2 * N - 3>::add(odd.limb + 2, odd.limb + 2, even.limb + 2));
    return odd;
  }
};

}  // namespace ecc
