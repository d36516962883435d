// An instance is the group of threads that works on one batch element, and a lane is one of those
// threads. The harness defines the macros below from the variant's declaration.
//
// With one lane, a thread is independent and may branch freely. With more, or with ECC_WHOLE_WARPS,
// every thread of a warp (or of a block, if ECC_BLOCK_WIDE) calls the same field functions in the
// same order. A variant can then shuffle with a constant full mask, or use the tensor cores or
// __syncthreads.
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc {

constexpr u32 LANES = ECC_LANES, FULL_WARP = 0xffffffff;
constexpr bool BLOCK_WIDE = ECC_BLOCK_WIDE, INDEPENDENT = LANES == 1 && !ECC_WHOLE_WARPS;
static_assert(BLOCK_WIDE || 32 % LANES == 0, "instances that straddle warps must be block-wide");
static_assert(LANES <= ECC_MAX_THREADS, "a block of this launch shape cannot hold one instance");

ECC_FN u32 lane() { return threadIdx.x % LANES; }

// slot() is the instance's index in its block. The threads that are left over at the end of a block
// form an instance that is not complete().
ECC_FN u32 slot() { return threadIdx.x / LANES; }
ECC_FN bool complete() { return !BLOCK_WIDE || slot() < blockDim.x / LANES; }

// Calls body(row, stores) once; `stores` is true on the one lane that writes the result. Instances
// past the end of the batch repeat its last element, as far as their neighbours need them.
template <class Body>
ECC_FN void for_own_instance(u32 rows, Body body) {
  const u32 first = blockIdx.x * (blockDim.x / LANES), row = first + slot();
  if constexpr (INDEPENDENT) {
    if (row < rows) body(row, true);
  } else {
    if (!BLOCK_WIDE && first + threadIdx.x / 32 * (32 / LANES) >= rows) return;
    body(row < rows ? row : rows - 1, row < rows && complete() && lane() == 0);
  }
}

// Whether the condition holds for any instance that runs in lockstep with this one.
ECC_FN bool any_instance(bool condition) {
  if constexpr (INDEPENDENT) return condition;
  if constexpr (BLOCK_WIDE) return __syncthreads_or(condition && complete());
  return __ballot_sync(FULL_WARP, condition) != 0;
}

// Returns condition ? then() : otherwise(). Instances that run in lockstep all call otherwise(),
// and all call then() if one of them needs it.
template <class Then, class Otherwise>
ECC_FN auto branch_vartime(bool condition, Then then, Otherwise otherwise) {
  if constexpr (INDEPENDENT) {
    return condition ? then() : otherwise();
  } else {
    auto result = otherwise();
    if (any_instance(condition)) result = select(condition, then(), result);
    return result;
  }
}

}  // namespace ecc
