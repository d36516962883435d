// The field interface for variants whose elements are only kept below R = 2^(32 N), modulo a prime
// that is known at compile time. That spares the comparison with p after every operation: an
// overflow is corrected by adding R mod p. No branch or address depends on a value.
#pragma once
#include "mulmod_variants/common/product.cuh"
#include "mulmod_variants/modulus.cuh"

namespace ecc {

// Returns R mod p if count is 1, and zero if it is 0.
template <class Modulus>
ECC_FN auto r_mod_p_if(u32 count) {
  ECC_CHECK(count <= 1, "the count is 0 or 1");
  auto words = Modulus::known_r();
#pragma unroll
  for (int i = 0; i < Modulus::LIMBS; i++) words[i] = words[i] == 1 ? count : words[i] & -count;
  return words;
}

// A Reduction inherits these functions, and may replace them.
struct ReductionDefaults {
  // Whether Weak's operators use the products below, even if the Reduction has others for sums.cuh.
  static constexpr bool DEFAULT_OPERATORS = false;

  template <int N>
  static ECC_FN auto multiply(const Words<N>& a, const Words<N>& b) {
    return product(a, b);
  }

  template <int N>
  static ECC_FN auto square(const Words<N>& a) {
    return squared(a);
  }

  // Returns the same residue below 3 p. A prime that is not above R / 3 needs another function.
  template <int N>
  static ECC_FN const Words<N>& below_3p(const Words<N>& a) {
    return a;
  }
};

// Reduction::reduce takes a product or any 2 N limbs t, and returns a value below R that is t / R
// mod p if Reduction::MONTGOMERY, and t mod p if not.
template <class Modulus_, class Reduction>
struct Weak {
  using Modulus = Modulus_;
  static constexpr int N = Modulus::LIMBS;
  using Plain = Words<N>;

  Words<N> value;

  static ECC_FN Weak zero() { return {}; }
  static ECC_FN Weak one() { return {Reduction::MONTGOMERY ? Modulus::known_r() : Plain{{1}}}; }

  static ECC_FN Weak from_plain(Plain a) {
    ECC_CHECK(bounds::below(a, Modulus::constants().p), "a plain value is below p");
    if constexpr (Reduction::MONTGOMERY) return Weak{a} * Weak{Modulus::constants().r_squared};
    return {a};
  }

  ECC_FN Plain to_plain() const {
    Plain a = value;
    if constexpr (Reduction::MONTGOMERY) a = Reduction::reduce(a.template slice<2 * N>(0));
    return below_p(a);
  }

  ECC_FN bool is_zero() const { return below_p(value).is_zero(); }

  friend ECC_FN Weak select(bool first, const Weak& a, const Weak& b) {
    return {select(first, a.value, b.value)};
  }

  // The correction of an overflow can overflow again, but the sum is then below R mod p.
  ECC_FN Weak operator+(const Weak& b) const {
    Words<N> sum;
    const u32 overflow = add(sum, value, b.value);
    const u32 again = add(sum, sum, r_mod_p_if<Modulus>(overflow));
    ECC_NO_CARRY(add(sum, sum, r_mod_p_if<Modulus>(again)));
    return {sum};
  }

  ECC_FN Weak operator-(const Weak& b) const {
    Words<N> rest;
    const u32 negative = sub(rest, value, b.value);
    const u32 again = sub(rest, rest, r_mod_p_if<Modulus>(-negative));
    ECC_NO_CARRY(sub(rest, rest, r_mod_p_if<Modulus>(-again)));
    return {rest};
  }

  ECC_FN Weak operator*(const Weak& b) const {
    return {Reduction::reduce(Products::multiply(value, b.value))};
  }
  ECC_FN Weak square() const { return {Reduction::reduce(Products::square(value))}; }

 private:
  using Products = std::conditional_t<Reduction::DEFAULT_OPERATORS, ReductionDefaults, Reduction>;

  static ECC_FN Plain below_p(const Plain& a) {
    ECC_CHECK(bounds::below(Reduction::below_3p(a), bounds::times(3, Modulus::known())),
              "the value is below 3 p");
    const Plain p = Modulus::known(), once = subtract_if_fits(Reduction::below_3p(a), 0, p);
    return p[N - 1] >> 31 ? once : subtract_if_fits(once, 0, p);
  }
};

}  // namespace ecc
