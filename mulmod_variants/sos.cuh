// gECC's Montgomery multiplication for any odd modulus (section 4.1, Figure 8): separated operand
// scanning, with the reduction written back in place on the product's two accumulators.
// 2 N^2 + N multiplies, which is 136 at 256 bits.
#pragma once
#include "mulmod_variants/montgomery.cuh"

namespace ecc {

template <class Modulus>
struct SosReduction {
  static constexpr int N = Modulus::LIMBS;

  static ECC_FN Words<N> prime() { return Modulus::constants().p; }

  static ECC_FN Words<N> reduce(SplitProduct<N> t, u32& top) {
    constexpr int EVEN = (N + 1) / 2, ODD = N / 2;
    const Words<N> p = prime();
    // A row's chains end inside the product. Their carries wait here, by position less N.
    Words<N + 1> carries{};
    unrolled<N>([&](auto row) {
      constexpr int I = decltype(row)::value;
      u32* aligned = t.side[I % 2].limb + I;
      u32* other = t.side[1 - I % 2].limb + I;
      u32& odd_carry = carries[I + 1 + 2 * ODD - N];
      u32& even_carry = carries[I + 2 * EVEN - N];
      u32 m;
      odd_carry = WideChain<ODD>::merge_and_mad(aligned, other, &m, p.limb + 1,
                                                Modulus::constants().minus_inverse, odd_carry);
      even_carry = WideChain<EVEN>::mad(aligned, p.limb, m, even_carry);
    });
    Words<N + 1> sum;
    add(sum, t.side[0].template slice<N + 1>(N), t.side[1].template slice<N + 1>(N));
    add(sum, sum, carries);
    top = sum[N];
    return sum.template slice<N>(0);
  }

  static ECC_FN Words<N> reduce(const Words<2 * N>& t, u32& top) {
    return reduce(SplitProduct<N>{{t.template slice<2 * N + 1>(0), {}}}, top);
  }
};

template <class Modulus>
using Sos = Montgomery<Modulus, SosReduction<Modulus>>;

}  // namespace ecc
