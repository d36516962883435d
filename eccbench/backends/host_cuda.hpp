// The part of CUDA that the kernels use, for g++. Included before every host translation unit.
#pragma once
#include <cstdint>

#define __device__
#define __constant__
#define __forceinline__ inline
// A block's threads are fibers of one system thread, so they see the same thread_local object.
#define __shared__ static thread_local

struct HostIndex {
  unsigned x;
};
extern thread_local HostIndex threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();

inline int __clz(std::uint32_t x) { return x ? __builtin_clz(x) : 32; }
inline int __ffs(std::uint32_t x) { return __builtin_ffs(x); }

inline std::uint32_t __funnelshift_l(std::uint32_t low, std::uint32_t high, std::uint32_t bits) {
  return (std::uint64_t{high} << 32 | low) << bits % 32 >> 32;
}

inline std::uint32_t __funnelshift_r(std::uint32_t low, std::uint32_t high, std::uint32_t bits) {
  return (std::uint64_t{high} << 32 | low) >> bits % 32;
}
