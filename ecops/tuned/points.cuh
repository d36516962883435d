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
  F m_over_3;
  if constexpr (Curve::A == 0) {
    m_over_3 = p.x.square();
  } else if constexpr (Curve::A == GENERAL_A) {
    m_over_3 = sum(p.x.square(), a_over_3<Curve>() * p.z.square().square());
  } else {
    const F zz = p.z.square();
    m_over_3 = difference(p.x, zz) * sum(p.x, zz);
  }
  const F slope = sum(m_over_3, halved(m_over_3)), z = p.y * p.z, yy = p.y.square(), t = p.x * yy;
  const F x = difference(slope.square(), t, t);
  return {x, product_minus_square(slope, difference(t, x), yy), z};
}

// The co-Z sum of two points that share a z. The sum's z is that z times dx. Opposite points give
// dx = 0, and equal points also give x = 0. Cost: 4 M + 2 S.
template <class Curve>
struct CoZSum {
  using F = typename Curve::Field;

  F dx, dx_squared, dx_cubed;
  // `first` is the first point, rescaled to the sum's z.
  Affine<Curve> first, total;

  ECC_FN CoZSum(const Affine<Curve>& p, const Affine<Curve>& q) {
    const F dy = difference(q.y, p.y);
    dx = difference(q.x, p.x);
    dx_squared = dx.square();
    dx_cubed = dx_squared * dx;
    first = {p.x * dx_squared, p.y * dx_cubed};
    total.x = difference(dy.square(), dx_cubed, first.x, first.x);
    total.y = product_minus_product(dy, difference(first.x, total.x), p.y, dx_cubed);
  }
};

// Cost: 8 M + 3 S.
template <class Curve>
ECC_FN Jacobian<Curve> plus(const Jacobian<Curve>& p, const Affine<Curve>& q) {
  const CoZSum<Curve> co_z({p.x, p.y}, scaled(q, p.z));
  return {co_z.total.x, co_z.total.y, p.z * co_z.dx};
}

// A Jacobian point with z^2 and z^3 in place of z, for sums with no doubling.
template <class Curve>
struct Xyzz {
  using F = typename Curve::Field;

  Affine<Curve> xy;
  F zz, zzz;

  // Cost: 4 M + 2 S.
  static ECC_FN Xyzz of_sum(const Affine<Curve>& p, const Affine<Curve>& q) {
    const CoZSum<Curve> co_z(p, q);
    return {co_z.total, co_z.dx_squared, co_z.dx_cubed};
  }

  // Cost: 8 M + 2 S.
  ECC_FN Xyzz plus(const Affine<Curve>& q) const {
    const Xyzz next = of_sum(xy, {q.x * zz, q.y * zzz});
    return {next.xy, zz * next.zz, zzz * next.zzz};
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
