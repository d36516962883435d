// The mulmod and sqrmod benchmarks of every field: `steps` dependent operations in registers.
// The loops stay rolled, so that a loop's body in the disassembly is one operation.
#pragma once
#include "mulmod_variants/grid.cuh"

namespace ecc {

// r = a b^steps
template <class F, class Plain>
ECC_FN void mulmod(u32 rows, u32 steps, const Plain* a, const Plain* b, Plain* r) {
  const u32 row = thread_index();
  if (row >= rows) return;
  F value = F::from_plain(a[row]);
  const F factor = F::from_plain(b[row]);
#pragma unroll 1
  for (u32 i = 0; i < steps; i++) value = value * factor;
  r[row] = value.to_plain();
}

// r = a^(2^steps)
template <class F, class Plain>
ECC_FN void sqrmod(u32 rows, u32 steps, const Plain* a, Plain* r) {
  const u32 row = thread_index();
  if (row >= rows) return;
  F value = F::from_plain(a[row]);
#pragma unroll 1
  for (u32 i = 0; i < steps; i++) value = value.square();
  r[row] = value.to_plain();
}

}  // namespace ecc
