// Validation of keys, nonces and the parts of signatures. These functions take any bit pattern.
// They call the same field functions for every input, as fields of several lanes require.
#pragma once
#include "ecops/affine.cuh"
#include "mulmod_variants/modulus.cuh"

namespace ecc {

// Whether all conditions hold. Unlike &&, this has no branch on a secret.
template <class... Conditions>
ECC_FN bool all_hold(Conditions... conditions) {
  return (conditions & ...);
}

template <class F, class Plain>
ECC_FN bool below_modulus(const Plain& a) {
  Plain difference;
  return sub(difference, a, F::Modulus::constants().p);
}

// Whether 1 <= a <= n - 1.
template <class Curve, class Plain>
ECC_FN bool valid_scalar(const Plain& a) {
  return all_hold(!a.is_zero(), below_modulus<typename Curve::Scalar>(a));
}

// Whether (x, y) is a finite point of the curve. The group's order is prime, so every such point
// generates the group.
template <class Curve, class Plain>
ECC_FN bool valid_point(const Plain& x, const Plain& y) {
  using F = typename Curve::Field;
  const bool in_range = below_modulus<F>(x) && below_modulus<F>(y);
  const auto p = Affine<Curve>::from_plain(select(in_range, x, {}), select(in_range, y, {}));
  F xx = p.x.square();
  if constexpr (Curve::A == GENERAL_A) xx = xx + thrice(a_over_3<Curve>());
  const F cubic = p.x * (Curve::A == -3 ? xx - thrice(F::one()) : xx);
  return (cubic + F::from_plain(Curve::b()) - p.y.square()).is_zero() && in_range;
}

// Reduces any value modulo n. One subtraction is enough, since the top bit of n is set.
template <class Curve, class S = typename Curve::Scalar, class Plain>
ECC_FN S to_scalar(const Plain& a) {
  static_assert(Curve::ORDER_BITS == 32 * S::Modulus::LIMBS);
  return S::from_plain(subtract_if_fits(a, 0, S::Modulus::constants().p));
}

// Returns the output that marks an invalid input: all ones, which is above every modulus.
template <class Plain>
ECC_FN Plain invalid_output() {
  Plain ones;
  sub(ones, Plain{}, Plain{{1}});
  return ones;
}

}  // namespace ecc
