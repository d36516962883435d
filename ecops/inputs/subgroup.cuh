// Tests whether points of a curve with a cofactor are in the subgroup of order n.
//
// Let phi(x, y) = (beta x, y). The map P -> u P + v phi(P) takes the subgroup to infinity, and no
// other point: either it is n P, or a = 0 and its degree u^2 - u v + v^2 is n, so that its kernel
// has n points. Then u and v have half the length of n. All finite points of the subgroup take the
// same branches.
#pragma once
#include "ecops/jacobian.cuh"
#include "mulmod_variants/common/called.cuh"

// subgroup.py fills these with u, v and beta.
__constant__ ecc::Words<ECC_SUBGROUP_LIMBS> SUBGROUP_FACTORS[2], SUBGROUP_BETA;

namespace ecc {

// Takes points of the curve, and (0, 0) for infinity.
template <class Inlined, class Plain, class Curve = Calling<Inlined>>
ECC_FN void in_subgroup(u32 rows, const Plain* x, const Plain* y, Plain* inside) {
  using F = typename Curve::Field;
  for_own_instance(rows, [&](u32 row, bool) {
    const auto point = Affine<Curve>::from_plain(x[row], y[row]);
    const F image_x = point.x * F::from_plain(SUBGROUP_BETA);
    auto total = Jacobian<Curve>::infinity();
#pragma unroll 1
    for (int i = ECC_SUBGROUP_BITS - 1; i >= 0; i--) {
      total = total.doubled();
#pragma unroll 1
      for (int j = 0; j < 2; j++) {
        if (!SUBGROUP_FACTORS[j].bit(i)) continue;
        total = total.plus_vartime({select(j, image_x, point.x), point.y});
      }
    }
    // The formulas take a point of order 2, which has y = 0, for infinity.
    const bool order_two = point.y.is_zero() && !point.x.is_zero();
    inside[row] = {{total.z.is_zero() && !order_two}};
  });
}

}  // namespace ecc
