// Sums of several elements or products. They work on any field, and a Weak field reduces only once
// for all terms.
#pragma once
#include "mulmod_variants/common/overflow.cuh"

namespace ecc {

template <class F, class... Rest>
ECC_FN F sum(const F& first, const Rest&... rest) {
  return (first + ... + rest);
}

// Returns the first operand minus all the others.
template <class F, class... Rest>
ECC_FN F difference(const F& first, const Rest&... rest) {
  return (first - ... - rest);
}

template <class F>
ECC_FN auto prime_of(const F&) {
  return F::Modulus::constants().p;
}

template <class Modulus, class Reduction>
ECC_FN auto prime_of(const Weak<Modulus, Reduction>&) {
  return Modulus::known();
}

// Returns a / 2. The field must keep a whole residue in `value`.
template <class F>
ECC_FN F halved(const F& a) {
  constexpr int N = F::Modulus::LIMBS;
  auto even = prime_of(a);
#pragma unroll
  for (int i = 0; i < N; i++) even[i] &= -(a.value[0] & 1);
  const u32 top = add(even, even, a.value);
  shift_right(even, 1);
  even[N - 1] |= top << 31;
  return {even};
}

// Adds each term to low + top 2^(32 N), with its sign, and returns the new top. A reduction may
// provide a specialisation that does it faster.
template <class Reduction>
struct Adder {
  template <int... SIGNS, int N, class... Rest>
  static ECC_FN u32 accumulate([[maybe_unused]] Words<N>& low, u32 top, const Rest&... rest) {
    ((top = SIGNS > 0 ? top + add(low, low, rest)
                      : Chain<N>::sub(low.limb, low.limb, rest.limb, top)),
     ...);
    return top;
  }

  // Does the same modulo 2^(32 M), where the highest limbs stand in for `top`.
  template <int... SIGNS, int M, class... Rest>
  static ECC_FN void wrapping(Words<M>& total, const Rest&... rest) {
    ((SIGNS > 0 ? add(total, total, rest) : sub(total, total, rest)), ...);
  }
};

// Repeats one sign for each term of a parameter pack.
template <int SIGN, class>
constexpr int SIGN_OF = SIGN;

// A product that is only added or subtracted need not be brought below R first. It then has a few
// more limbs, in two's complement. A Reduction that allows this provides unreduced(t), which is
// like reduce(t), and below_r<SIGNED>(value), which takes a sum of a few such values.
template <class Modulus, class Reduction>
struct Unreduced {
  decltype(Reduction::unreduced(Words<2 * Modulus::LIMBS>{})) value;
  static constexpr int LIMBS = sizeof(value.limb) / sizeof(u32);
};

// These two give a term for sum, difference or three_halves. On other fields it is an element.
template <class F>
ECC_FN F unreduced_product(const F& a, const F& b) {
  return a * b;
}

template <class F>
ECC_FN F unreduced_square(const F& a) {
  return a.square();
}

template <class M, class R>
ECC_FN Unreduced<M, R> unreduced_product(const Weak<M, R>& a, const Weak<M, R>& b) {
  return {R::unreduced(R::multiply(a.value, b.value))};
}

template <class M, class R>
ECC_FN Unreduced<M, R> unreduced_square(const Weak<M, R>& a) {
  return {R::unreduced(R::square(a.value))};
}

// Adds the other terms to the first with one SIGN. Each is a Weak or an Unreduced.
template <int SIGN, class M, class R, class First, class... Rest>
ECC_FN Weak<M, R> signed_sum(const First& first, const Rest&... rest) {
  if constexpr (std::is_same_v<First, Weak<M, R>> && (std::is_same_v<First, Rest> && ...)) {
    auto low = first.value;
    const u32 top = Adder<R>::template accumulate<SIGN_OF<SIGN, Rest>...>(low, 0, rest.value...);
    return {fold_overflow<(SIGN < 0), M>(low, SIGN < 0 ? -top : top)};
  } else {
    constexpr int LIMBS = Unreduced<M, R>::LIMBS;
    auto total = first.value.template slice<LIMBS>(0);
    Adder<R>::template wrapping<SIGN_OF<SIGN, Rest>...>(total,
                                                        rest.value.template slice<LIMBS>(0)...);
    return {R::template below_r<(SIGN < 0)>(total)};
  }
}

template <class M, class R, class... Rest>
ECC_FN Weak<M, R> sum(const Weak<M, R>& first, const Rest&... rest) {
  return signed_sum<1, M, R>(first, rest...);
}

template <class M, class R, class... Rest>
ECC_FN Weak<M, R> sum(const Unreduced<M, R>& first, const Rest&... rest) {
  return signed_sum<1, M, R>(first, rest...);
}

template <class M, class R, class... Rest>
ECC_FN Weak<M, R> difference(const Weak<M, R>& first, const Rest&... rest) {
  return signed_sum<-1, M, R>(first, rest...);
}

template <class M, class R, class... Rest>
ECC_FN Weak<M, R> difference(const Unreduced<M, R>& first, const Rest&... rest) {
  return signed_sum<-1, M, R>(first, rest...);
}

// Returns 3 a / 2.
template <class F>
ECC_FN F three_halves(const F& a) {
  return sum(a, halved(a));
}

// Half of an odd value is that value shifted right, plus (p + 1) / 2.
template <class M, class R>
ECC_FN Weak<M, R> three_halves(const Unreduced<M, R>& a) {
  constexpr int LIMBS = Unreduced<M, R>::LIMBS;
  auto total = a.value, shifted = a.value, half = M::known().template slice<LIMBS>(0);
  shift_right(shifted, 1);
  shifted[LIMBS - 1] = std::int32_t(a.value[LIMBS - 1]) >> 1;
  shift_right(half, 1);
  u32 carry = 1;
#pragma unroll
  for (u32& limb : half.limb) {
    limb += carry;
    carry &= limb == 0;
    limb &= sign_of(a.value[0] << 31);
  }
  Adder<R>::template wrapping<1, 1>(total, shifted, half);
  return {R::template below_r<false>(total)};
}

// Returns a b - c d.
template <class F>
ECC_FN F product_minus_product(const F& a, const F& b, const F& c, const F& d) {
  return a * b - c * d;
}

// Returns a b - c^2.
template <class F>
ECC_FN F product_minus_square(const F& a, const F& b, const F& c) {
  return a * b - c.square();
}

template <int N>
ECC_FN Words<N> merged(const Words<N>& t) {
  return t;
}

template <int N>
ECC_FN Words<2 * N> merged(const SplitProduct<N>& t) {
  return t.merged();
}

// Returns a b - subtrahend, with one reduction. Adding p to the high half changes no residue.
template <class Modulus, class Reduction, int N = Modulus::LIMBS>
ECC_FN Weak<Modulus, Reduction> product_minus(const Weak<Modulus, Reduction>& a,
                                              const Weak<Modulus, Reduction>& b,
                                              const Words<2 * Modulus::LIMBS>& subtrahend) {
  const auto both = Reduction::multiply(a.value, b.value);
  auto wide = both.side[0].template slice<2 * N>(0);
  const auto odd = both.side[1].template slice<2 * N>(0);
  const u32 top = Adder<Reduction>::template accumulate<1, -1>(wide, 0, odd, subtrahend);
  const auto high = fold_overflow<true, Modulus>(wide.template slice<N>(N), -top);
  return {Reduction::reduce(join(wide.template slice<N>(0), high))};
}

template <class M, class R>
ECC_FN Weak<M, R> product_minus_product(const Weak<M, R>& a, const Weak<M, R>& b,
                                        const Weak<M, R>& c, const Weak<M, R>& d) {
  return product_minus(a, b, R::multiply(c.value, d.value).merged());
}

template <class M, class R>
ECC_FN Weak<M, R> product_minus_square(const Weak<M, R>& a, const Weak<M, R>& b,
                                       const Weak<M, R>& c) {
  return product_minus(a, b, merged(R::square(c.value)));
}

}  // namespace ecc
