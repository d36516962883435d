// One level of Karatsuba's method: three products of half the length in place of four. It trades a
// quarter of the multiplies for additions and registers. No branch or address depends on a value.
#pragma once
#include "mulmod_variants/common/diagonals.cuh"

namespace ecc {

struct KaratsubaProduct {
  // Returns a b, for the same operands as diagonal_product. With B = 2^(32 H), that is
  // low + ((a0 + a1) (b0 + b1) - low - high) B + high B^2, where low = a0 b0 and high = a1 b1.
  template <int N, int H = N / 2>
  static ECC_FN Words<2 * N> of(const Words<N>& a, const Words<N>& b) {
    static_assert(N % 2 == 0);
    const auto a0 = a.template slice<H>(0), a1 = a.template slice<H>(H);
    const auto b0 = b.template slice<H>(0), b1 = b.template slice<H>(H);
    Words<H> a_sum, b_sum;
    const u32 a_carry = add(a_sum, a0, a1), b_carry = add(b_sum, b0, b1);
    const auto low = product_plus(a0, b0, {}), high = diagonal_product(a1, b1).merged();

    // The upper half of `low` belongs in the same place, and the accumulator adds it for nothing.
    auto middle = product_plus(a_sum, b_sum, low.template slice<H>(H)).template slice<N + 1>(0);
    middle[N] = a_carry & b_carry;
    add_at<H>(middle, select(a_carry, b_sum, {}));
    add_at<H>(middle, select(b_carry, a_sum, {}));
    ECC_NO_CARRY(sub(middle, middle, low.template slice<N + 1>(0)));
    ECC_NO_CARRY(sub(middle, middle, high.template slice<N + 1>(0)));

    auto whole = join(join(low.template slice<H>(0), middle.template slice<H>(0)), high);
    add_at<N>(whole, middle.template slice<H + 1>(H));
    return whole;
  }

 private:
  // Returns a b + c, for any operands. No chain ends on a pair of limbs that holds a part of c.
  template <int H>
  static ECC_FN Words<2 * H> product_plus(const Words<H>& a, const Words<H>& b, const Words<H>& c) {
    static_assert(H % 2 == 0);
    SplitProduct<H> sum{{c.template slice<2 * H + 1>(0), {}}};
    Diagonals<H>::with_carries(sum.side[0].limb, sum.side[1].limb, a.limb, b.limb);
    return sum.merged();
  }

  // Adds term 2^(32 FROM). The sum must fit.
  template <int FROM, int M, int K>
  static ECC_FN void add_at(Words<M>& sum, const Words<K>& term) {
    const auto padded = term.template slice<M - FROM>(0);
    ECC_NO_CARRY(Chain<M - FROM>::add(sum.limb + FROM, sum.limb + FROM, padded.limb));
  }
};

}  // namespace ecc
