// Montgomery reduction without multiplies for the SM2 and P-256 primes, 128 bits a step.
//
// Both primes are a few signed powers of 2^32, so m p is a few shifted copies of m. A step on the
// low half of the product leaves less than 2^128 + p, which is more than 2^223 short of 2^256.
#pragma once
#include "mulmod_variants/common/overflow.cuh"
#include "mulmod_variants/tuned/products.cuh"

namespace ecc {

// p = 2^256 - 2^224 - 2^96 + 2^64 - 1. The copies at limbs 2 and 8 add; those at 3 and 7 subtract.
struct Sm2Steps {
  // The high half of the product is added through operands that would otherwise be zero.
  static ECC_FN Words<8> reduce(const Words<16>& t, u32& overflow) {
    const Words<8> half = step(t.slice<10>(0).slice<12>(0), {}, overflow);
    ECC_CHECK(overflow == 0, "the first step leaves less than R");
    return step(join(half, t.slice<8>(12)).slice<12>(0), t.slice<2>(10), overflow);
  }

  // Returns (t + extra 2^192 + m p) / 2^128, for the m that makes the division exact.
  static ECC_FN Words<8> step(const Words<12>& t, const Words<2>& extra, u32& overflow) {
    Words<2> next;
    add(next, t.slice<2>(2), t.slice<2>(0));
    const u32 m0 = t[0], m1 = t[1], m2 = next[0], m3 = next[1] - m0;
    Words<10> sum;
    overflow = add(sum, t.slice<10>(2), {{m0, m1, m2, m3, extra[0], extra[1], m0, m1, m2, m3}});
    const Words<9> subtrahend{{m0, m1, m2, m3, m0, m1, m2, m3, 0}};
    overflow = Chain<9>::sub(sum.limb + 1, sum.limb + 1, subtrahend.limb, overflow);
    return sum.slice<8>(2);
  }
};

// p = 2^256 - 2^224 + 2^192 + 2^96 - 1. The copies at limbs 3, 6 and 8 add; that at 7 subtracts.
struct P256Steps {
  static ECC_FN Words<8> reduce(const Words<16>& t, u32& overflow) {
    Words<8> sum = step(step(t.slice<8>(0)));
    overflow = add(sum, sum, t.slice<8>(8));
    return sum;
  }

  // Returns (t + m p) / 2^128, for the m that makes the division exact.
  static ECC_FN Words<8> step(const Words<8>& t) {
    const Words<6> m{{t[0], t[1], t[2], t[3] + t[0], 0, 0}};
    Words<9> sum;
    add(sum, t.slice<9>(3), {{m[0], m[1], m[2], m[3], 0, m[0], m[1], m[2], m[3]}});
    Chain<6>::add(sum.limb + 3, sum.limb + 3, m.limb);
    Chain<5>::sub(sum.limb + 4, sum.limb + 4, m.limb, 0);
    return sum.slice<8>(1);
  }
};

template <class Modulus, class Steps>
struct SparseReduction : TunedProducts {
  static constexpr bool MONTGOMERY = true;
  // Guess's kernels run on the operators of P-256, and a paper's variant takes no tuning.
  static constexpr bool DEFAULT_OPERATORS = std::is_same_v<Steps, P256Steps>;

  // The steps leave less than R + p, so the correction of an overflow cannot overflow.
  static ECC_FN Words<8> reduce(const Words<16>& t) {
    u32 overflow;
    Words<8> sum = Steps::reduce(t, overflow);
    ECC_NO_CARRY(add(sum, sum, r_mod_p_if<Modulus>(overflow)));
    return sum;
  }

  static ECC_FN Words<8> reduce(const SplitProduct<8>& t) { return reduce(t.merged()); }

  static ECC_FN Words<9> unreduced(const Words<16>& t) {
    u32 overflow;
    Words<9> sum = Steps::reduce(t, overflow).template slice<9>(0);
    sum[8] = overflow;
    return sum;
  }

  static ECC_FN Words<9> unreduced(const SplitProduct<8>& t) { return unreduced(t.merged()); }

  template <bool SIGNED>
  static ECC_FN Words<8> below_r(const Words<9>& value) {
    return fold_top_near_b<SIGNED, Modulus>(value);
  }
};

template <class Modulus>
using TunedSm2 = Weak<Modulus, SparseReduction<Modulus, Sm2Steps>>;

template <class Modulus>
using TunedP256 = Weak<Modulus, SparseReduction<Modulus, P256Steps>>;

}  // namespace ecc
