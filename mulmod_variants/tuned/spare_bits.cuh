// Montgomery multiplication for a prime with no useful form but two spare bits, such as BN254's. R
// = 2^(32 N) must be above 5 p. Elements are kept below 2 p. The Montgomery product of two such
// elements is below 2 p again, so nothing is subtracted after a multiplication. No branch or
// address depends on a value.
#pragma once
#include "mulmod_variants/common/diagonals.cuh"
#include "mulmod_variants/modulus.cuh"

namespace ecc {

template <class Modulus_, class Product = DiagonalProduct>
struct TunedSpareBits {
  using Modulus = Modulus_;
  using F = TunedSpareBits;
  static constexpr int N = Modulus::LIMBS;
  using Plain = Words<N>;

  Words<N> value;

  static ECC_FN F zero() { return {}; }
  static ECC_FN F one() { return {Modulus::known_r()}; }
  static ECC_FN F from_plain(Plain a) {
    ECC_CHECK(Modulus::known()[N - 1] < ~0u / 5, "R is above 5 p");
    ECC_CHECK(bounds::below(a, Modulus::constants().p), "a plain value is below p");
    return F{a} * F{Modulus::constants().r_squared};
  }
  ECC_FN Plain to_plain() const {
    ECC_CHECK(in_range(), "the operand is below 2 p");
    return reduced(value.template slice<2 * N>(0)).below_p();
  }
  ECC_FN bool is_zero() const {
    ECC_CHECK(in_range(), "the operand is below 2 p");
    return below_p().is_zero();
  }

  friend ECC_FN F select(bool first, const F& a, const F& b) {
    return {select(first, a.value, b.value)};
  }

  ECC_FN F operator+(const F& b) const { return {add_modulo(value, b.value, twice_p())}; }
  ECC_FN F operator-(const F& b) const { return {sub_modulo(value, b.value, twice_p())}; }
  ECC_FN F operator*(const F& b) const {
    ECC_CHECK(in_range() && b.in_range(), "both operands are below 2 p");
    return reduced(Product::of(value, b.value));
  }
  ECC_FN F square() const {
    ECC_CHECK(in_range(), "the operand is below 2 p");
    return reduced(diagonal_square(value));
  }

 private:
  using Half = WideChain<N / 2>;

  static ECC_FN Words<N> twice_p() {
    Words<N> p = Modulus::known();
#pragma unroll
    for (int i = N - 1; i >= 0; i--) p[i] = p[i] << 1 | (i > 0 ? p[i - 1] >> 31 : 0);
    return p;
  }

  ECC_FN bool in_range() const { return bounds::below(value, twice_p()); }
  ECC_FN Plain below_p() const { return subtract_if_fits(value, 0, Modulus::known()); }

  // Returns t / R mod p. Only the low half is reduced, and the high half is added afterwards. So
  // each row ends above all earlier ones, where the spare bits of p leave room for its carry.
  //
  // All but the last two rows take the shortcut of sos.cuh, and add less than p / 2^31 between
  // them. So the result is below 4 p^2 / R + p + p / 2^31 < 2 p.
  static ECC_FN F reduced(const Words<2 * N>& t) {
    static_assert(N % 2 == 0);
    SplitProduct<N> sum{{t.template slice<N>(0).template slice<2 * N + 1>(0), {}}};
    unrolled<N>([&](auto row) {
      constexpr int I = decltype(row)::value;
      u32 *aligned = sum.side[I % 2].limb + I, *other = sum.side[1 - I % 2].limb + I, m;
      if constexpr (I < N - 2) {
        const Words<N> w = Modulus::constants().limb_inverse;
        aligned[N + 1] = Half::merge_and_mad(aligned, other, &m, w.limb, 1, 0);
        ECC_NO_CARRY(Half::mad(aligned + 2, w.limb + 1, m, 0));
      } else {
        const Words<N> p = Modulus::constants().p;
        const u32 minus_inverse = Modulus::constants().minus_inverse[0];
        ECC_NO_CARRY(Half::merge_and_mad(aligned, other, &m, p.limb + 1, minus_inverse, 0));
        other[N] = Half::mad(aligned, p.limb, m, other[N]);
      }
    });
    F result{t.template slice<N>(N)};
    for (const auto& side : sum.side) {
      ECC_NO_CARRY(add(result.value, result.value, side.template slice<N>(N)));
    }
    ECC_CHECK(result.in_range(), "the result is below 2 p");
    return result;
  }
};

}  // namespace ecc
