// Where a thread stands in its launch. Batches have fewer than 2^31 rows.
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc {

ECC_FN u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
ECC_FN u32 thread_count() { return gridDim.x * blockDim.x; }

// For fields of one lane. Calls body(row) for this thread's share of a batch: every
// thread_count()-th row.
template <class Body>
ECC_FN void for_own_rows(u32 rows, Body body) {
#pragma unroll 1
  for (u32 row = thread_index(); row < rows; row += thread_count()) body(row);
}

}  // namespace ecc
