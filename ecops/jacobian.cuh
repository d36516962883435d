// Jacobian points: (x, y, z) is the affine point (x / z^2, y / z^3), and z = 0 is infinity.
// The formulas are those of Cohen, Miyaji and Ono, "Efficient elliptic curve exponentiation using
// mixed coordinates". Every function is right for every input.
#pragma once
#include "ecops/affine.cuh"
#include "mulmod_variants/common/inversion.cuh"
#include "mulmod_variants/lanes.cuh"

namespace ecc {

template <class Curve>
struct Jacobian {
  using F = typename Curve::Field;

  F x, y, z;

  static ECC_FN Jacobian infinity() { return from_affine(Affine<Curve>::infinity()); }

  static ECC_FN Jacobian from_affine(const Affine<Curve>& p) {
    return {p.x, p.y, select(p.is_infinity(), F::zero(), F::one())};
  }

  friend ECC_FN Jacobian select(bool first, const Jacobian& p, const Jacobian& q) {
    return {select(first, p.x, q.x), select(first, p.y, q.y), select(first, p.z, q.z)};
  }

  // Cost: one inversion and 3 M + 1 S. Infinity comes out as (0, 0), because zero inverts to zero.
  ECC_FN Affine<Curve> to_affine() const {
    const F w = invert_fermat(z), ww = w.square();
    return {x * ww, y * (ww * w)};
  }

  // Cost: 4 M + 4 S for a = -3, 3 M + 4 S for a = 0, and 4 M + 6 S for any other a.
  ECC_FN Jacobian doubled() const {
    F m;
    if constexpr (Curve::A == 0) {
      m = thrice(x.square());
    } else if constexpr (Curve::A == GENERAL_A) {
      m = thrice(x.square() + a_over_3<Curve>() * z.square().square());
    } else {
      const F zz = z.square();
      m = thrice((x - zz) * (x + zz));
    }
    const F y2 = twice(y), z3 = y2 * z, yy2 = twice(y.square()), s = twice(x * yy2);
    const F x3 = m.square() - s - s;
    return {x3, m * (s - x3) - twice(yy2.square()), z3};
  }

  // Adds an affine point. It branches on infinity and on equal points. Opposite points give h = 0,
  // and so z = 0. Cost: 8 M + 3 S.
  ECC_FN Jacobian plus_vartime(const Affine<Curve>& q) const {
    const bool q_infinite = q.is_infinity(), infinite = z.is_zero();
    const auto the_other = [&] { return select(q_infinite, *this, Jacobian{q.x, q.y, F::one()}); };
    return branch_vartime(q_infinite || infinite, the_other, [&] {
      const F zz = z.square(), h = q.x * zz - x, r = q.y * (zz * z) - y;
      const bool same_x = h.is_zero(), equal = any_instance(same_x) && r.is_zero() && same_x;
      return branch_vartime(
          equal, [&] { return doubled(); },
          [&] {
            const F z3 = z * h, hh = h.square(), hhh = h * hh, v = x * hh;
            const F x3 = r.square() - hhh - v - v;
            return Jacobian{x3, r * (v - x3) - y * hhh, z3};
          });
    });
  }
};

}  // namespace ecc
