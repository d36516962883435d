// The field interface for plain residues below R = 2^(32 N), modulo the primes of RFC 7748. The
// high half of a product is folded onto the low one, and what still overflows is a small carry,
// which a fixed number of additions resolves. No branch or address depends on a value.
#pragma once
#include "mulmod_variants/common/rowwise.cuh"
#include "mulmod_variants/common/weak.cuh"

namespace ecc {

// Adds 38 high to low, because 2^256 = 38 modulo 2^255 - 19, and returns the carry. This is
// algorithm 1 of Dong et al.
ECC_FN u32 fold(Words<8>& low, const Words<8>& high) {
  auto sum = low.slice<9>(0);
  add_row<8>(sum.limb, high.limb, 38);
  low = sum.slice<8>(0);
  return sum[8];
}

// Folds high onto low with 2^448 = 2^224 + 1, and returns the carry. This is algorithm 3 of Dong et
// al.
ECC_FN u32 fold(Words<14>& low, const Words<14>& high) {
  const auto first = high.slice<7>(0), second = high.slice<7>(7);
  u32 carry = add(low, low, join(first, first));
  carry += add(low, low, join(second, second));
  return carry + Chain<7>::add(low.limb + 7, low.limb + 7, second.limb);
}

// Brings low + count R, or low - count R, below R by adding or subtracting count (R mod p). That
// can wrap once more, but the value is then so near 0 or R that the second round changes only the
// lowest REACH limbs.
template <int REACH>
struct TwoRounds {
  template <bool SUBTRACT, class Modulus, int N>
  static ECC_FN Words<N> fold_carry(Words<N> low, u32 count) {
    auto correction = Modulus::known_r();
#pragma unroll
    for (int i = 0; i < N; i++) correction[i] *= count;
    const auto again =
        r_mod_p_if<Modulus>(SUBTRACT ? -sub(low, low, correction) : add(low, low, correction));
    ECC_NO_CARRY(SUBTRACT ? Chain<REACH>::sub(low.limb, low.limb, again.limb, 0)
                          : Chain<REACH>::add(low.limb, low.limb, again.limb));
    return low;
  }
};

template <class Modulus_, class Multiplier, class Carries>
struct Folding {
  using Modulus = Modulus_;
  static constexpr int N = Modulus::LIMBS;
  using Plain = Words<N>;

  Words<N> value;

  static ECC_FN Folding zero() { return {}; }
  static ECC_FN Folding one() { return {{{1}}}; }
  static ECC_FN Folding from_plain(Plain a) {
    ECC_CHECK(bounds::below(a, Modulus::constants().p), "a plain value is below p");
    return {a};
  }
  ECC_FN Plain to_plain() const { return Weak<Modulus, Unscaled>{value}.to_plain(); }
  ECC_FN bool is_zero() const { return to_plain().is_zero(); }

  friend ECC_FN Folding select(bool first, const Folding& a, const Folding& b) {
    return {select(first, a.value, b.value)};
  }

  ECC_FN Folding operator+(const Folding& b) const {
    Words<N> sum;
    const u32 carry = add(sum, value, b.value);
    return with_carry_folded(sum, carry);
  }

  ECC_FN Folding operator-(const Folding& b) const {
    Words<N> rest;
    const u32 negative = sub(rest, value, b.value);
    return {Carries::template fold_carry<true, Modulus>(rest, -negative)};
  }

  ECC_FN Folding operator*(const Folding& b) const {
    return reduced(Multiplier::multiply(value, b.value));
  }
  ECC_FN Folding square() const { return reduced(Multiplier::square(value)); }

  // Returns a small + b. The factor `small` must be below 2^24.
  friend ECC_FN Folding multiply_add(const Folding& a, u32 small, const Folding& b) {
    ECC_CHECK(small < 1 << 24, "the factor is below 2^24");
    auto sum = b.value.template slice<N + 1>(0);
    add_row<N>(sum.limb, a.value.limb, small);
    return with_carry_folded(sum.template slice<N>(0), sum[N]);
  }

 private:
  struct Unscaled : ReductionDefaults {
    static constexpr bool MONTGOMERY = false;
  };

  static ECC_FN Folding with_carry_folded(const Words<N>& low, u32 carry) {
    return {Carries::template fold_carry<false, Modulus>(low, carry)};
  }

  static ECC_FN Folding reduced(const Words<2 * N>& wide) {
    auto low = wide.template slice<N>(0);
    const u32 carry = fold(low, wide.template slice<N>(N));
    return with_carry_folded(low, carry);
  }
};

}  // namespace ecc
