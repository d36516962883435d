// Affine points of y^2 = x^3 + a x + b (gECC, equations 2 and 3).
//
// The group's order is an odd prime, so no point has y = 0, and (0, 0) stands for infinity.
// x = 0 alone does not: SM2 and P-256 have such points.
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc {

template <class F>
ECC_FN F twice(const F& a) {
  return a + a;
}

template <class F>
ECC_FN F thrice(const F& a) {
  return twice(a) + a;
}

// Curve::A is 0, -3 or this. Such a curve has a_over_3(), which gives a / 3 as a plain value.
constexpr int GENERAL_A = 1 << 30;

// Returns a / 3 for a curve with a general a.
template <class Curve, class F = typename Curve::Field>
ECC_FN F a_over_3() {
  return F::from_plain(Curve::a_over_3());
}

template <class Curve>
struct Affine {
  using F = typename Curve::Field;
  using Plain = typename F::Plain;

  F x, y;

  static ECC_FN Affine infinity() { return {F::zero(), F::zero()}; }
  static ECC_FN Affine generator() { return from_plain(Curve::generator(0), Curve::generator(1)); }

  static ECC_FN Affine from_plain(const Plain& x, const Plain& y) {
    return {F::from_plain(x), F::from_plain(y)};
  }

  ECC_FN void to_plain(Plain& plain_x, Plain& plain_y) const {
    plain_x = x.to_plain();
    plain_y = y.to_plain();
  }

  ECC_FN bool is_infinity() const { return y.is_zero(); }

  friend ECC_FN Affine select(bool first, const Affine& p, const Affine& q) {
    return {select(first, p.x, q.x), select(first, p.y, q.y)};
  }

  // Returns 3 x^2 + a, which is the tangent's slope times 2 y. Cost: 1 S.
  ECC_FN F tangent_numerator() const {
    if constexpr (Curve::A == GENERAL_A) return thrice(x.square() + a_over_3<Curve>());
    return thrice(Curve::A == 0 ? x.square() : x.square() - F::one());
  }

  // Returns the sum with the point at other_x on the line of this slope. Both points must be
  // finite. Cost: 1 M + 1 S.
  ECC_FN Affine add_along(const F& slope, const F& other_x) const {
    const F sum_x = slope.square() - x - other_x;
    return {sum_x, slope * (x - sum_x) - y};
  }
};

}  // namespace ecc
