// The table that takes the doublings out of a fixed-base multiplication: entry j is 2^j G.
#pragma once
#include "ecops/jacobian.cuh"
#include "mulmod_variants/grid.cuh"

namespace ecc {

// One thread per bit of the group's order.
template <class Curve>
ECC_FN void build_doublings(Affine<Curve>* table) {
  const u32 j = thread_index();
  if (j >= Curve::ORDER_BITS) return;
  auto power = Jacobian<Curve>::from_affine(Affine<Curve>::generator());
#pragma unroll 1
  for (u32 i = 0; i < j; i++) power = power.doubled();
  table[j] = power.to_affine();
}

}  // namespace ecc
