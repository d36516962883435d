// A thread's place in its launch. In all kernels, `rows` is the batch size, which is below 2^31,
// and `row` is the index of one batch element.
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc {

ECC_FN u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
ECC_FN u32 thread_count() { return gridDim.x * blockDim.x; }

// A field with ECC_WHOLE_WARPS needs all threads of a warp, so a batch is filled up to whole warps.
// The rows past its end exist in scratch arrays, but not in inputs and outputs.
ECC_FN u32 filled_up(u32 rows) { return ECC_WHOLE_WARPS ? (rows + 31) / 32 * 32 : rows; }

// Whether a row below filled_up(rows) is in the batch.
ECC_FN bool in_batch(u32 row, u32 rows) { return !ECC_WHOLE_WARPS || row < rows; }

// Returns a row below filled_up(rows) of an input or output. It is zero past the end.
template <class Plain>
ECC_FN decltype(auto) row_or_zero(const Plain* column, u32 row, [[maybe_unused]] u32 rows) {
  if constexpr (ECC_WHOLE_WARPS) {
    return Plain(row < rows ? column[row] : Plain{});
  } else {
    return column[row];
  }
}

// Calls body(row) for each batch element of this thread, which takes every thread_count()-th one.
// The field must have one lane.
template <class Body>
ECC_FN void for_own_rows(u32 rows, Body body) {
#pragma unroll 1
  for (u32 row = thread_index(); row < rows; row += thread_count()) body(row);
}

}  // namespace ecc
