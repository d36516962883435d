// Tables of the points P, P + Q, P + 2 Q, ..., by additions that share a z (Meloni, "New point
// addition formulae for ECC applications"). An entry costs 8 M + 3 S.
#pragma once
#include "ecops/tuned/points.cuh"
#include "mulmod_variants/common/safegcd.cuh"

namespace ecc::tuned {

// Fills `entries`. `point` and `step` must share the given z, and no entry may be the step or its
// opposite. Returns the z that the entries share. With AFFINE that z is 1, which costs one
// inversion.
template <int COUNT, bool AFFINE, class Curve, class F>
ECC_FN F progression(Affine<Curve> point, Affine<Curve> step, F z, Affine<Curve>* entries) {
  // ratios[i] is the z of entry i divided by the z of entry i - 1.
  F ratios[COUNT];
  entries[0] = point;
#pragma unroll 1
  for (int i = 1; i < COUNT; i++) {
    const CoZSum<Curve> co_z(step, point.x, point.y);
    co_z.both(step, point);
    entries[i] = point;
    ratios[i] = co_z.dx;
    z = z * co_z.dx;
  }
  F factor = F::one();
  if constexpr (AFFINE) factor = invert_safegcd(z), z = F::one();
#pragma unroll 1
  for (int i = COUNT - 1; i >= 0; i--) {
    entries[i] = scaled(entries[i], factor);
    if (i > 0) factor = factor * ratios[i];
  }
  return z;
}

}  // namespace ecc::tuned
