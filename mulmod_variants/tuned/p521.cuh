// Plain reduction without multiplies modulo p = 2^521 - 1. Values may fill all 17 limbs, and
// R = 2^544 is 2^23 modulo p, so the high half of a product is shifted and added to the low half.
#pragma once
#include "mulmod_variants/common/overflow.cuh"
#include "mulmod_variants/tuned/products.cuh"

namespace ecc {

template <class Modulus>
struct P521Reduction : TunedProducts {
  static constexpr bool MONTGOMERY = false;

  template <class Wide>
  static ECC_FN Words<17> reduce(const Wide& t) {
    return below_r<false>(unreduced(t));
  }

  // The top limb of the result is at most 2^23.
  static ECC_FN Words<18> unreduced(const Words<34>& t) {
    Words<18> sum = t.slice<18>(17);
    shift_left(sum, SPARE_BITS);
    add(sum, sum, t.slice<17>(0).slice<18>(0));
    return sum;
  }

  static ECC_FN Words<18> unreduced(const SplitProduct<17>& t) { return unreduced(t.merged()); }

  // Any top limb gives a term below 2^54.
  template <bool SIGNED>
  static ECC_FN Words<17> below_r(const Words<18>& value) {
    ECC_CHECK(SIGNED || !sign_of(value[17]), "the value is not negative");
    const Words<2> term{{value[17] << SPARE_BITS, u32(std::int32_t(value[17]) >> TOP_BITS)}};
    return add_short<SIGNED, Modulus>(value.slice<17>(0), term);
  }

  // The result is below 2^521 + 2^23.
  static ECC_FN Words<17> below_3p(Words<17> a) {
    const Words<17> above{{a[16] >> TOP_BITS}};
    a[16] %= 1 << TOP_BITS;
    add(a, a, above);
    return a;
  }

 private:
  // The prime has this many bits in its top limb.
  static constexpr int TOP_BITS = 9, SPARE_BITS = 32 - TOP_BITS;
};

template <class Modulus>
using TunedP521 = Weak<Modulus, P521Reduction<Modulus>>;

}  // namespace ecc
