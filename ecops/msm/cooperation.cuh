// What the threads of a warp, a block or a grid do together, on a GPU and on the host.
#pragma once
#include "mulmod_variants/grid.cuh"
#include "mulmod_variants/lanes.cuh"

namespace ecc::msm {

static_assert(LANES == 1 && !BLOCK_WIDE, "each thread must hold whole field elements");

constexpr u32 WARP = 32;

// Whether the condition holds in any thread of the warp. All 32 threads must call it.
ECC_FN bool any_in_warp(bool condition) { return __ballot_sync(FULL_WARP, condition) != 0; }

// Returns the value that the counter had before.
ECC_FN u32 atomic_add(u32& counter, u32 amount) {
#ifdef __CUDACC__
  return atomicAdd(&counter, amount);
#else
  return __atomic_fetch_add(&counter, amount, __ATOMIC_RELAXED);
#endif
}

// Returns the sum of `value` over the earlier threads of the block. A kernel may call it once.
template <u32 THREADS>
ECC_FN u32 block_prefix_sum(u32 value) {
  __shared__ u32 of_warp[THREADS / WARP];
  const u32 place = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  u32 inclusive = value;
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    const u32 earlier = __shfl_sync(FULL_WARP, inclusive, place - distance);
    if (place >= distance) inclusive += earlier;
  }
  if (place == WARP - 1) of_warp[warp] = inclusive;
  __syncthreads();
  for (u32 other = 0; other < warp; other++) inclusive += of_warp[other];
  return inclusive - value;
}

}  // namespace ecc::msm
