// Point formulas with no branch and few additions. An addition is right only for finite points that
// are not equal; fix_exceptional_sum corrects the other cases where they can occur.
#pragma once
#include "ecops/jacobian.cuh"
#include "mulmod_variants/common/sums.cuh"

namespace ecc::tuned {

// Returns `value`, and keeps the compiler from making any assumption about it.
ECC_FN u32 optimization_barrier(u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Copies `entry` to `chosen` if i = index, without a branch. `chosen` must start as zeros, and i
// and index must be below 2^31. With a select in place of the mask, nvcc would load only the chosen
// entry.
template <class Curve>
ECC_FN void take_if_equal(u32 i, u32 index, const Affine<Curve> entry, Affine<Curve>& chosen) {
  const u32 mask = int(optimization_barrier((i ^ index) - 1)) >> 31;
#pragma unroll
  for (int j = 0; j < Curve::Field::Modulus::LIMBS; j++) {
    chosen.x.value[j] |= entry.x.value[j] & mask;
    chosen.y.value[j] |= entry.y.value[j] & mask;
  }
}

template <class Curve>
ECC_FN Affine<Curve> negated_if(bool negative, const Affine<Curve>& p) {
  return {p.x, select(negative, difference(Curve::Field::zero(), p.y), p.y)};
}

// Returns the point's x and y for a z that is `factor` times as large. Cost: 3 M + 1 S.
template <class Curve, class F>
ECC_FN Affine<Curve> scaled(const Affine<Curve>& p, const F& factor) {
  const F squared = factor.square();
  return {p.x * squared, p.y * (squared * factor)};
}

// Doubles like Jacobian::doubled, but with z halved, which leaves one halving in place of five
// doublings. Cost: 4 M + 4 S for a = -3, 3 M + 4 S for a = 0, and 4 M + 6 S for any other a.
template <class Curve>
ECC_FN Jacobian<Curve> doubled(const Jacobian<Curve>& p) {
  using F = typename Curve::Field;
  const auto m_over_3 = [&] {
    if constexpr (Curve::A == 0) {
      return unreduced_square(p.x);
    } else if constexpr (Curve::A == GENERAL_A) {
      return sum(p.x.square(), a_over_3<Curve>() * p.z.square().square());
    } else {
      const auto zz = unreduced_square(p.z);
      return unreduced_product(difference(p.x, zz), sum(p.x, zz));
    }
  };
  const F slope = three_halves(m_over_3()), z = p.y * p.z, yy = p.y.square();
  const auto t = unreduced_product(p.x, yy);
  const F x = difference(unreduced_square(slope), t, t);
  return {x, product_minus_square(slope, difference(t, x), yy), z};
}

// The co-Z sum of two points that share a z. The sum's z is that z times dx. Opposite points give
// dx = 0, and equal points also give x = 0. Cost: 4 M + 2 S.
template <class Curve>
struct CoZSum {
  using F = typename Curve::Field;

  // first_x is the first point's x, rescaled to the sum's z, and x is the sum's.
  F dx, dy, dx_squared, dx_cubed, first_x, x;

  // The second point's coordinates may be unreduced.
  template <class Coordinate>
  ECC_FN CoZSum(const Affine<Curve>& p, const Coordinate& q_x, const Coordinate& q_y) : p_y_(p.y) {
    dy = difference(q_y, p.y);
    dx = difference(q_x, p.x);
    dx_squared = dx.square();
    dx_cubed = dx_squared * dx;
    first_x = p.x * dx_squared;
    x = difference(unreduced_square(dy), dx_cubed, first_x, first_x);
  }

  ECC_FN F y() const { return product_minus_product(dy, difference(first_x, x), p_y_, dx_cubed); }

  // Gives the sum, and the first point rescaled to the sum's z.
  ECC_FN void both(Affine<Curve>& first, Affine<Curve>& total) const {
    first = {first_x, p_y_ * dx_cubed};
    total = {x, difference(unreduced_product(dy, difference(first_x, x)), first.y)};
  }

 private:
  F p_y_;
};

// Cost: 8 M + 3 S.
template <class Curve>
ECC_FN Jacobian<Curve> plus(const Jacobian<Curve>& p, const Affine<Curve>& q) {
  const auto zz = p.z.square();
  const auto q_x = unreduced_product(q.x, zz), q_y = unreduced_product(q.y, zz * p.z);
  const CoZSum<Curve> co_z({p.x, p.y}, q_x, q_y);
  return {co_z.x, co_z.y(), p.z * co_z.dx};
}

// Returns 2 p + q as (p + q) + p, where the first sum leaves p with its own z (Longa and Miri, "New
// composite operations and precomputation scheme for elliptic curve cryptosystems over prime
// fields"). That sum's coordinates are needed only as differences from p's. p and q must be finite,
// and neither equal nor opposite. Cost: 13 M + 5 S.
template <class Curve>
ECC_FN Jacobian<Curve> doubled_plus(const Jacobian<Curve>& p, const Affine<Curve>& q) {
  using F = typename Curve::Field;
  const F zz = p.z.square(), dx = difference(unreduced_product(q.x, zz), p.x);
  const F dy = difference(unreduced_product(q.y, zz * p.z), p.y), z = p.z * dx;
  const F dx_squared = dx.square(), dx_cubed = dx_squared * dx;
  const F x = p.x * dx_squared, y = p.y * dx_cubed;

  // The sum p + q is (x + run, y - fall).
  const F run = difference(unreduced_square(dy), dx_cubed, x, x, x);
  const F fall = sum(unreduced_product(dy, run), y, y), new_z = z * run;
  const F run_squared = run.square(), run_cubed = run_squared * run;
  const auto scaled_x = unreduced_product(x, run_squared);
  const F new_x = difference(unreduced_square(fall), run_cubed, scaled_x, scaled_x);
  return {new_x, product_minus_product(fall, difference(new_x, scaled_x), y, run_cubed), new_z};
}

// A Jacobian point with z^2 and z^3 in place of z, for sums with no doubling.
template <class Curve>
struct Xyzz {
  using F = typename Curve::Field;

  Affine<Curve> xy;
  F zz, zzz;

  // Cost: 4 M + 2 S.
  static ECC_FN Xyzz of_sum(const Affine<Curve>& p, const Affine<Curve>& q) {
    const CoZSum<Curve> co_z(p, q.x, q.y);
    return {{co_z.x, co_z.y()}, co_z.dx_squared, co_z.dx_cubed};
  }

  // Cost: 8 M + 2 S.
  ECC_FN Xyzz plus(const Affine<Curve>& q) const {
    const auto q_x = unreduced_product(q.x, zz), q_y = unreduced_product(q.y, zzz);
    const CoZSum<Curve> co_z(xy, q_x, q_y);
    return {{co_z.x, co_z.y()}, zz * co_z.dx_squared, zzz * co_z.dx_cubed};
  }

  // Cost: 2 M.
  ECC_FN Jacobian<Curve> jacobian() const { return {xy.x * zz, xy.y * zzz, zz}; }
};

// Whether a sum's two terms were equal, judged from the sum's x and any power of its z.
template <class F>
ECC_FN bool terms_were_equal(const F& x, const F& z) {
  return x.is_zero() & z.is_zero();
}

// Returns q if P was infinity, 2 q if P = q, and else `sum`, which is what the formulas gave for P
// + q. It has no branch.
template <class Curve>
ECC_FN Jacobian<Curve> fix_exceptional_sum(const Jacobian<Curve>& sum, const Affine<Curve>& q,
                                           bool equal, bool was_infinite) {
  const Jacobian<Curve> q_jacobian{q.x, q.y, Curve::Field::one()};
  return select(was_infinite, q_jacobian, select(equal, doubled(q_jacobian), sum));
}

}  // namespace ecc::tuned
