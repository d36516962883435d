// Plain reduction without multiplies modulo the P-384 prime p = R - r, where R = 2^384 and
// r = 2^128 + 2^96 - 2^32 + 1.
//
// For t = low + high R, the quotient t / p is about q = high + extra, where extra estimates high r
// / R by the sum of high / 2^256, high / 2^288 and -high / 2^352, each with its fraction dropped.
// Then t - q p = low + (high r - extra R) + extra r. The middle term is between -R and 3 R, and the
// last is below 2^258. So the remainder is between -R and 5 R, and 13 limbs of the sum give it.
#pragma once
#include "mulmod_variants/common/overflow.cuh"
#include "mulmod_variants/tuned/products.cuh"

namespace ecc {

template <class Modulus>
struct P384Reduction : TunedProducts {
  static constexpr bool MONTGOMERY = false;

  template <class Wide>
  static ECC_FN Words<12> reduce(const Wide& t) {
    return below_r<true>(unreduced(t));
  }

  static ECC_FN Words<13> unreduced(const Words<24>& t) {
    Words<3> smaller;
    ECC_NO_CARRY(sub(smaller, t.slice<3>(21), t.slice<3>(23)));
    Words<13> extra{}, q, sum = t.slice<13>(0);
    extra[4] = Chain<4>::add(extra.limb, t.limb + 20, smaller.slice<4>(0).limb);
    add(q, t.slice<13>(12), extra);

    // This is low - extra R + q (1 - 2^32) + 2^96 q (1 + 2^32).
    sum[12] = -extra[0];
    add(sum, sum, q);
    Chain<12>::sub(sum.limb + 1, sum.limb + 1, q.limb, 0);
    Chain<9>::add(q.limb + 1, q.limb + 1, q.limb);
    Chain<10>::add(sum.limb + 3, sum.limb + 3, q.limb);
    ECC_CHECK(sum[12] + 1 <= 5, "the remainder is between -R and 5 R");
    return sum;
  }

  static ECC_FN Words<13> unreduced(const SplitProduct<12>& t) { return unreduced(t.merged()); }

  // Even a sum of products can be negative.
  template <bool>
  static ECC_FN Words<12> below_r(const Words<13>& value) {
    const auto term = r_mod_p_times_signed<Modulus>(value[12]).template slice<5>(0);
    return add_short<true, Modulus>(value.slice<12>(0), term);
  }
};

template <class Modulus>
using TunedP384 = Weak<Modulus, P384Reduction<Modulus>>;

}  // namespace ecc
