// Points of y^2 = x^3 + b in XYZZ coordinates: (x, y, zz, zzz) is the affine point
// (x / zz, y / zzz), and zz = 0 is infinity. The formulas are add-2008-s and dbl-2008-s-1 of the
// Explicit-Formulas Database.
#pragma once
// Only kernels have ECC_LANES. final_sum.cpp defines for itself what this header brings.
#ifdef ECC_LANES
#include "mulmod_variants/common/sums.cuh"
#endif

namespace ecc::msm {

// The differences of two points' y and x, over a common denominator. If the run is zero, the points
// are equal or opposite, and the rise tells which.
template <class F>
struct Slope {
  F rise, run;
};

template <class F>
struct Xyzz {
  F x, y, zz, zzz;

  static ECC_FN Xyzz infinity() { return {F::zero(), F::zero(), F::zero(), F::zero()}; }
  ECC_FN bool is_infinity() const { return zz.is_zero(); }

  // Right for every point. Cost: 6 M + 3 S.
  ECC_FN Xyzz doubled() const {
    const F u = y + y, uu = u.square(), uuu = u * uu, s = x * uu;
    const F xx = x.square(), m = xx + xx + xx, x3 = m.square() - s - s;
    return {x3, product_minus_product(m, s - x3, uuu, y), zz * uu, zzz * uuu};
  }

  // Returns the slope to a finite affine point. Cost: 2 M.
  ECC_FN Slope<F> slope_to(const F& other_x, const F& other_y) const {
    return {other_y * zzz - y, other_x * zz - x};
  }

  // Multiplies all coordinates by the denominators of `other`, which leaves the point the same, and
  // returns the slope to `other`. Both points must be finite. Cost: 6 M.
  ECC_FN Slope<F> scale_for(const Xyzz& other) {
    x = x * other.zz;
    const F run = other.x * zz - x;
    zz = zz * other.zz;
    y = y * other.zzz;
    const F rise = other.y * zzz - y;
    zzz = zzz * other.zzz;
    return {rise, run};
  }

  // Returns the sum with the point to which the slope leads. That must not be the same point.
  // Cost: 6 M + 2 S.
  ECC_FN Xyzz plus_along(const Slope<F>& slope) const {
    const F run2 = slope.run.square(), run3 = run2 * slope.run, first = x * run2;
    const F zz3 = zz * run2, zzz3 = zzz * run3, x3 = slope.rise.square() - run3 - first - first;
    return {x3, product_minus_product(slope.rise, first - x3, y, run3), zz3, zzz3};
  }
};

}  // namespace ecc::msm
