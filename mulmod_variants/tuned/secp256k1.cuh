// Plain reduction modulo the secp256k1 prime: the high half of the product is multiplied by 2^256
// mod p = 2^32 + c, with c = 977, and added to the low half.
#pragma once
#include "mulmod_variants/common/overflow.cuh"
#include "mulmod_variants/tuned/products.cuh"

namespace ecc {

template <class Modulus>
struct Secp256k1Reduction : TunedProducts {
  static constexpr bool MONTGOMERY = false;

  template <class Wide>
  static ECC_FN Words<8> reduce(const Wide& t) {
    return below_r<false>(unreduced(t));
  }

  // Returns a value below 2^289. The high half is itself the accumulator of its odd limbs'
  // products, which adds 2^32 times that half for nothing.
  static ECC_FN Words<10> unreduced(const Words<16>& t) {
    const u32 c = Modulus::known_r()[0];
    Words<10> sum = t.slice<10>(0);
    Words<9> odd = t.slice<9>(8);
    sum[8] = WideChain<4>::mad(sum.limb, t.limb + 8, c, 0);
    sum[9] = 0;
    odd[8] = WideChain<4>::mad(odd.limb, t.limb + 9, c, 0);
    Chain<9>::add(sum.limb + 1, sum.limb + 1, odd.limb);
    return sum;
  }

  static ECC_FN Words<10> unreduced(const SplitProduct<8>& t) { return unreduced(t.merged()); }

  // What stands above 2^256 is folded once more. With a top limb of at most 2^8 in size, that gives
  // a term below 2^74.
  template <bool SIGNED>
  static ECC_FN Words<8> below_r(const Words<10>& value) {
    ECC_CHECK(SIGNED ? value[9] + 256 <= 512 : value[9] <= 256, "the top limb is small");
    const u32 c = Modulus::known_r()[0];
    const u64 lowest = u64{value[8]} * c;
    const u32 middle = u32(lowest >> 32) + value[9] * c;
    Words<2> upper;
    add(upper, value.slice<2>(8), {{middle, SIGNED ? sign_of(middle) : 0}});
    return add_short<SIGNED, Modulus>(value.slice<8>(0),
                                      Words<3>{{u32(lowest), upper[0], upper[1]}});
  }
};

template <class Modulus>
using TunedSecp256k1 = Weak<Modulus, Secp256k1Reduction<Modulus>>;

}  // namespace ecc
