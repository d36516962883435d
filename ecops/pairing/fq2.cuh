// Fq2 = Fq[i] / (i^2 + 1), over a field of montgomery.cuh whose R is above 5 p, or over that of
// tensor_tower.cuh. No branch or address depends on a value.
#pragma once
#include "ecops/affine.cuh"
#include "ecops/pairing/constants.cuh"
#include "mulmod_variants/common/called.cuh"
#include "mulmod_variants/common/rowwise.cuh"
#include "mulmod_variants/common/safegcd.cuh"
#include "mulmod_variants/common/sums.cuh"

namespace ecc {

// Returns a + b without reducing it. Requires a < p and b <= p, so the result is below 2 p.
template <class F>
ECC_FN auto loose_sum(F a, const F& b) {
  ECC_CHECK(a.is_reduced() && bounds::at_most(b.value, F::Multiplier::prime()),
            "a is below p, and b is at most p");
  add(a.value, a.value, b.value);
  return a.value;
}

// Returns p - a, which is at most p.
template <class F>
ECC_FN auto loose_negative(F a) {
  ECC_CHECK(a.is_reduced(), "the operand is fully reduced");
  sub(a.value, F::Multiplier::prime(), a.value);
  return a.value;
}

// Returns SMALL a + b mod p. Requires b <= p. The quotient by p is estimated from the top bits, and
// is at most one too small.
template <u32 SMALL, class F, int N>
ECC_FN F small_multiple_plus(const F& a, const Words<N>& b) {
  static_assert(SMALL + 2 < ECC_BN_P_TOP);
  ECC_CHECK(a.is_reduced() && bounds::at_most(b, F::Multiplier::prime()),
            "a is below p, and b is at most p");
  auto total = b.template slice<N + 1>(0);
  add_row<N>(total.limb, a.value.limb, SMALL);
  const u32 quotient = __funnelshift_r(total[N - 1], total[N], 16) / (ECC_BN_P_TOP + 1);
  const Words<N> p = F::Multiplier::prime();
  Words<N> minus_p;
  sub(minus_p, {}, p);
  add_row<N>(total.limb, minus_p.limb, quotient);
  ECC_CHECK(bounds::below(total.template slice<N>(0), bounds::times(2, p)),
            "the estimated quotient leaves less than 2 p");
  return {subtract_if_fits(total.template slice<N>(0), 0, p)};
}

template <class F>
struct Fq2;

// The products in Fq2. They take elements over Operand and give elements over Result. Another kind
// of field has a specialisation, whose Result may be a form that is not reduced.
template <class F>
struct Fq2Products {
  using Operand = F;
  using Result = F;

  // Returns a b by Karatsuba's three products, before the two reductions. With p - a.imaginary in
  // the second, both parts are positive, and below 3 p^2.
  static ECC_FN auto wide_product(const Fq2<F>& a, const Fq2<F>& b) {
    using M = typename F::Multiplier;
    const auto first = merged(M::multiply(a.real.value, b.real.value));
    const auto second = merged(M::multiply(loose_negative(a.imaginary), b.imaginary.value));
    Fq2<Words<2 * F::N>> both;
    add(both.real, first, second);
    sub(both.imaginary, second, first);
    const auto cross = M::multiply(loose_sum(a.real, a.imaginary), loose_sum(b.real, b.imaginary));
    add(both.imaginary, both.imaginary, merged(cross));
    return both;
  }

  static ECC_CALLED Fq2<F> multiplied(Fq2<F> a, Fq2<F> b) {
    const auto wide = wide_product(a, b);
    return {F::reduced(wide.real), F::reduced(wide.imaginary)};
  }

  static ECC_CALLED Fq2<F> scaled(Fq2<F> a, F b) { return {a.real * b, a.imaginary * b}; }

  // Each product is below 4 p^2, which is less than p R.
  static ECC_CALLED Fq2<F> squared(Fq2<F> a) {
    const F difference{loose_sum(a.real, F{loose_negative(a.imaginary)})};
    return {F::loose_product(loose_sum(a.real, a.imaginary), difference.value),
            F::loose_product(loose_sum(a.real, a.real), a.imaginary.value)};
  }

  template <class E>
  static ECC_FN E times_xi(const E& a) {
    if constexpr (ECC_BN_XI == 1) {
      return {a.real - a.imaginary, a.real + a.imaginary};
    } else {
      return {small_multiple_plus<ECC_BN_XI>(a.real, loose_negative(a.imaginary)),
              small_multiple_plus<ECC_BN_XI>(a.imaginary, a.real.value)};
    }
  }
};

template <class F>
struct Fq2 {
  using Products = Fq2Products<F>;
  using Operand = typename Products::Operand;
  using Product = Fq2<typename Products::Result>;

  F real, imaginary;

  static ECC_FN Fq2 zero() { return {F::zero(), F::zero()}; }
  static ECC_FN Fq2 one() { return {F::one(), F::zero()}; }
  static ECC_FN Fq2 constant(const Words<ECC_BN_LIMBS>* parts) { return {{parts[0]}, {parts[1]}}; }

  // Converts between Operand and Result.
  template <class Other>
  ECC_FN operator Fq2<Other>() const {
    return {real, imaginary};
  }

  ECC_FN bool is_zero() const { return real.is_zero() & imaginary.is_zero(); }

  friend ECC_FN Fq2 select(bool first, const Fq2& a, const Fq2& b) {
    return {select(first, a.real, b.real), select(first, a.imaginary, b.imaginary)};
  }

  ECC_FN Fq2 operator+(const Fq2& b) const { return {real + b.real, imaginary + b.imaginary}; }
  ECC_FN Fq2 operator-(const Fq2& b) const { return {real - b.real, imaginary - b.imaginary}; }
  ECC_FN Fq2 operator-() const { return zero() - *this; }
  ECC_FN Product operator*(const Fq2<Operand>& b) const { return Products::multiplied(*this, b); }
  ECC_FN Product operator*(const Operand& b) const { return Products::scaled(*this, b); }
  ECC_FN Product square() const { return Products::squared(*this); }
  ECC_FN Fq2 conjugate() const { return {real, F::zero() - imaginary}; }
  ECC_FN Fq2 half() const { return {halved(real), halved(imaginary)}; }

  // Multiplies by ECC_BN_XI + i, which is neither a square nor a cube.
  ECC_FN Product times_xi() const { return Products::times_xi(*this); }

  // Returns 1 / a, and 0 for a = 0.
  static ECC_CALLED Fq2 inverted(Fq2 a) {
    return a.conjugate() * invert_safegcd(F((a * a.conjugate()).real));
  }
};

}  // namespace ecc
