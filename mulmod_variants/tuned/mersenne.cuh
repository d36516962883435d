// Plain reduction modulo 2^255 - 19: the high half of the product is multiplied by c = 2^256 mod p,
// which is 38, and added to the low half.
#pragma once
#include "mulmod_variants/tuned/products.cuh"

namespace ecc {

template <class Modulus>
struct MersenneReduction : TunedProducts {
  static constexpr bool MONTGOMERY = false;

  // The low half is not merged first: its two sides are the accumulators of the fold.
  static ECC_FN Words<8> reduce(const SplitProduct<8>& t) {
    Words<8> high;
    add(high, t.side[0].slice<8>(8), t.side[1].slice<8>(8));
    return fold(t.side[0].slice<8>(0), t.side[1].slice<7>(1).slice<8>(0), high);
  }

  static ECC_FN Words<8> reduce(const Words<16>& t) {
    return fold(t.slice<8>(0), {}, t.slice<8>(8));
  }

 private:
  // Reduces even + 2^32 odd + 2^256 high, where odd is below 2^224.
  static ECC_FN Words<8> fold(const Words<8>& even, Words<8> odd, const Words<8>& high) {
    const u32 c = Modulus::known_r()[0];
    Words<9> sum = even.slice<9>(0);
    sum[8] = WideChain<4>::mad(sum.limb, high.limb, c, 0);
    WideChain<4>::mad(odd.limb, high.limb + 1, c, 0);
    Chain<8>::add(sum.limb + 1, sum.limb + 1, odd.limb);

    // What stands above 2^256 now has 11 bits, and is folded once more.
    const Words<8> rest{{sum[8] * c}};
    Words<8> r;
    const Words<8> again = r_mod_p_if<Modulus>(add(r, sum.slice<8>(0), rest));
    // After an overflow r is less than `rest`, so no carry leaves the lowest limb.
    ECC_CHECK(r[0] <= ~again[0], "no carry leaves the lowest limb");
    r[0] += again[0];
    return r;
  }
};

template <class Modulus>
using TunedMersenne = Weak<Modulus, MersenneReduction<Modulus>>;

}  // namespace ecc
