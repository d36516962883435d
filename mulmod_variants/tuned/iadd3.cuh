// The tuned SM2 and P-256 fields on chains of three inputs. Where those cannot be written into the
// cubin, ECC_FUSE_CARRIES is 0, and these are the fields of sparse.cuh.
//
// Montgomery's reduction of t finds the m for which t + m (p + 1) has m as its low half; the high
// half is the result. p + 1 is a few signed powers of 2^64 or more, so each limb of m depends on
// lower ones only, and one pass from the lowest limb up gives both halves.
#pragma once
#include "mulmod_variants/common/sums.cuh"
#include "mulmod_variants/tuned/products.cuh"
#include "mulmod_variants/tuned/sparse.cuh"
#include "mulmod_variants/tuned/three_input_sum.cuh"

namespace ecc {

// For both primes, m (p + 1) = SIGN lower 2^(32 LOWER_AT) + q 2^(32 Q_AT), where q has Q_LIMBS
// limbs. next_q gives those limbs in turn, from m(j), which is limb j of m, or zero.

// For SM2, q = m (2^32 - 1), and that is also the lower term.
struct Sm2Terms {
  static constexpr int SIGN = -1, LOWER_AT = 2, Q_AT = 7, Q_LIMBS = 9;
  static constexpr bool LOWER_IS_Q = true;

  ThreeInputSum<-1, 1> sum;

  ECC_FN Sm2Terms(const SecondCarry& start, u32) : sum(start) {}

  template <class M>
  ECC_FN u32 next_q(int i, M m) {
    return sum.next(m(i - 1), m(i), 0);
  }
};

// For P-256, q = m (2^64 - 2^32 + 1), and the lower term is m.
struct P256Terms {
  static constexpr int SIGN = 1, LOWER_AT = 3, Q_AT = 6, Q_LIMBS = 10;
  static constexpr bool LOWER_IS_Q = false;

  SecondCarry second;
  ThreeInputSum<-1, 1> sum{second};

  ECC_FN P256Terms(const SecondCarry&, u32 late) : second(late, 0) {}

  template <class M>
  ECC_FN u32 next_q(int i, M m) {
    const u32 limb = i > 0 ? sum.next(m(i), m(i - 1), m(i - 2)) : m(0);
    return i + 1 < Q_LIMBS ? limb : second.until(limb);
  }
};

template <class Modulus, class Terms>
struct OnePassReduction : TunedProducts {
  static constexpr bool MONTGOMERY = true;

  // The pass adds two sides almost as cheaply as one, which spares the doubling.
  static ECC_FN SplitProduct<8> square(const Words<8>& a) {
    const Words<17> half = above_diagonal(a).slice<17>(0);
    SplitProduct<8> t{{half, half}};
    WideChain<8>::add_squares(t.side[0].limb, a.limb);
    return t;
  }

  // The pass leaves less than R + p, so the correction of an overflow cannot overflow.
  template <class Wide>
  static ECC_FN Words<8> reduce(const Wide& t) {
    const Words<9> sum = unreduced(t);
    Words<8> low = sum.slice<8>(0);
    ECC_NO_CARRY(add(low, low, r_mod_p_if<Modulus>(sum[8])));
    return low;
  }

  template <bool SIGNED>
  static ECC_FN Words<8> below_r(const Words<9>& value) {
    return fold_top_near_b<SIGNED, Modulus>(value);
  }

  static ECC_FN Words<9> unreduced(const SplitProduct<8>& t) {
    // A square's side[1][15] is a literal 0, with which ptxas would merge P-256's two markers.
    const u32 late = fenced(t.side[0][15]);
    SecondCarry second(late, t.side[1][14]);
    ThreeInputSum<1, Terms::SIGN> merge(second);
    ThreeInputSum<1, 1> rest;
    return pass(Terms(second, late), [&](int i, u32 lower, u32 q) {
      u32 limb = i > 0 ? merge.next(t.side[0][i], t.side[1][i], lower) : t.side[0][0];
      if (i == 16) limb = second.until(limb);
      return i < Terms::Q_AT ? limb : rest.next(limb, q, 0);
    });
  }

  static ECC_FN Words<9> unreduced(const Words<16>& t) {
    const u32 late = fenced(t[15]);
    SecondCarry second(late, t[7]);
    ThreeInputSum<1, Terms::SIGN> sum(second);
    return pass(Terms(second, late), [&](int i, u32 lower, u32 q) {
      if (i == 16) return second.until(sum.next(0, q, lower));
      return i < Terms::LOWER_AT ? t[i] : sum.next(t[i], q, lower);
    });
  }

 private:
  // column(i, lower, q) gives limb i of the sum, from the limbs of the two terms that stand there.
  template <class Column>
  static ECC_FN Words<9> pass(Terms terms, Column column) {
    Words<17> sum;
    Words<Terms::Q_LIMBS> q;
    const auto m_at = [&](int i) { return 0 <= i && i < 8 ? sum[i] : 0; };
    const auto q_at = [&](int i) { return 0 <= i && i < Terms::Q_LIMBS ? q[i] : 0; };
#pragma unroll
    for (int i = 0; i < 17; i++) {
      const int from = i - Terms::LOWER_AT;
      sum[i] = column(i, Terms::LOWER_IS_Q ? q_at(from) : m_at(from), q_at(i - Terms::Q_AT));
      if (i < Terms::Q_LIMBS) q[i] = terms.next_q(i, m_at);
    }
    sum[16] = fenced(sum[16]);
    return sum.slice<9>(8);
  }
};

template <class Modulus, class Terms>
struct Adder<OnePassReduction<Modulus, Terms>> {
  template <int... SIGNS, int N, class... Rest>
  static ECC_FN u32 accumulate(Words<N>& low, u32 top, const Rest&... rest) {
    if constexpr (sizeof...(SIGNS) < 2) {
      return Adder<void>::accumulate<SIGNS...>(low, top, rest...);
    } else {
      auto total = low.template slice<N + 1>(0);
      total[N] = top;
      wrapping<SIGNS...>(total, rest.template slice<N + 1>(0)...);
      low = total.template slice<N>(0);
      return total[N];
    }
  }

  template <int... SIGNS, int M, class... Rest>
  static ECC_FN void wrapping(Words<M>& total, const Rest&... rest) {
    if constexpr (sizeof...(SIGNS) < 2) {
      Adder<void>::wrapping<SIGNS...>(total, rest...);
    } else {
      add_two<SIGNS...>(total, rest...);
    }
  }

 private:
  template <int B, int C, int... SIGNS, int M, class... Rest>
  static ECC_FN void add_two(Words<M>& total, const Words<M>& b, const Words<M>& c,
                             const Rest&... rest) {
    SecondCarry second(fenced(total[M - 2]), c[M - 2]);
    ThreeInputSum<B, C> sum(second);
#pragma unroll
    for (int i = 0; i < M; i++) total[i] = sum.next(total[i], b[i], c[i]);
    total[M - 1] = fenced(second.until(total[M - 1]));
    if constexpr (sizeof...(SIGNS) > 0) wrapping<SIGNS...>(total, rest...);
  }
};

template <class Modulus, class Terms>
using OnePass = Weak<Modulus, OnePassReduction<Modulus, Terms>>;

// Returns first - second, with one reduction. One chain subtracts both sides of `second`, and the
// pass takes the sign of the difference along in its top limb.
template <class Reduction>
ECC_FN Words<8> reduced_difference(SplitProduct<8> first, const SplitProduct<8>& second) {
  Adder<Reduction>::template wrapping<-1, -1>(first.side[0], second.side[0], second.side[1]);
  return Reduction::template below_r<true>(Reduction::unreduced(first));
}

template <class M, class Terms, class R = OnePassReduction<M, Terms>>
ECC_FN Weak<M, R> product_minus_product(const OnePass<M, Terms>& a, const OnePass<M, Terms>& b,
                                        const OnePass<M, Terms>& c, const OnePass<M, Terms>& d) {
  const auto subtrahend = R::multiply(c.value, d.value);
  return {reduced_difference<R>(R::multiply(a.value, b.value), subtrahend)};
}

template <class M, class Terms, class R = OnePassReduction<M, Terms>>
ECC_FN Weak<M, R> product_minus_square(const OnePass<M, Terms>& a, const OnePass<M, Terms>& b,
                                       const OnePass<M, Terms>& c) {
  const auto subtrahend = R::square(c.value);
  return {reduced_difference<R>(R::multiply(a.value, b.value), subtrahend)};
}

#if defined(__CUDACC__) && !ECC_FUSE_CARRIES
template <class Modulus>
using Iadd3Sm2 = TunedSm2<Modulus>;
template <class Modulus>
using Iadd3P256 = TunedP256<Modulus>;
#else
template <class Modulus>
using Iadd3Sm2 = OnePass<Modulus, Sm2Terms>;
template <class Modulus>
using Iadd3P256 = OnePass<Modulus, P256Terms>;
#endif

}  // namespace ecc
