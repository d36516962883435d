// The part of CUDA that the kernels use, for g++. It is included before every host translation
// unit.
#pragma once
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>

#define __device__
#define __constant__
#define __forceinline__ inline
// A block's threads are fibers of one system thread, so they see the same thread_local object.
#define __shared__ static thread_local

struct HostIndex {
  unsigned x;
};
extern thread_local HostIndex threadIdx, blockIdx, blockDim, gridDim;

// host_block_barrier waits for the rest of the block. host_warp_exchange waits for the rest of the
// warp, and returns the value of every lane.
bool host_block_barrier(bool vote);
const std::uint32_t* host_warp_exchange(std::uint32_t value);
// Returns the value of one lane. As on a GPU, no address depends on which lane it is.
std::uint32_t host_shuffle(std::uint32_t value, unsigned lane);

inline void __syncthreads() { host_block_barrier(false); }
inline int __syncthreads_or(int vote) { return host_block_barrier(vote); }

// Masks are not read: all 32 lanes must take part.
inline void __syncwarp(unsigned = ~0u) { host_warp_exchange(0); }

inline std::uint32_t __shfl_sync(unsigned, std::uint32_t value, int source, int width = 32) {
  return host_shuffle(value, threadIdx.x % 32 / width * width + (source & (width - 1)));
}

inline unsigned __ballot_sync(unsigned, int vote) {
  const std::uint32_t* votes = host_warp_exchange(vote != 0);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; lane++) ballot |= votes[lane] << lane;
  return ballot;
}

// A GPU has an instruction for a choice between registers, where g++ may branch.
template <class Words>
inline Words host_select(bool first, const Words& a, const Words& b) {
  std::uint32_t mask = -std::uint32_t{first};
  asm("" : "+r"(mask));
  Words chosen;
  for (unsigned i = 0; i < sizeof chosen / sizeof mask; i++) {
    chosen[i] = (a[i] & mask) | (b[i] & ~mask);
  }
  return chosen;
}

inline double __fma_rz(double x, double y, double z) {
  // volatile keeps the operation between the two changes of rounding.
  volatile double operand = x;
  std::fesetround(FE_TOWARDZERO);
  volatile double result = std::fma(operand, y, z);
  std::fesetround(FE_TONEAREST);
  return result;
}

inline long long __double_as_longlong(double x) {
  long long bits;
  std::memcpy(&bits, &x, sizeof bits);
  return bits;
}

inline double __longlong_as_double(long long bits) {
  double x;
  std::memcpy(&x, &bits, sizeof x);
  return x;
}

inline int __clz(std::uint32_t x) { return x ? __builtin_clz(x) : 32; }
inline unsigned umin(unsigned a, unsigned b) { return a < b ? a : b; }
inline unsigned __umulhi(unsigned a, unsigned b) { return std::uint64_t{a} * b >> 32; }
inline int __ffs(std::uint32_t x) { return __builtin_ffs(x); }

inline std::uint32_t __funnelshift_l(std::uint32_t low, std::uint32_t high, std::uint32_t bits) {
  return (std::uint64_t{high} << 32 | low) << bits % 32 >> 32;
}

inline std::uint32_t __funnelshift_r(std::uint32_t low, std::uint32_t high, std::uint32_t bits) {
  return (std::uint64_t{high} << 32 | low) >> bits % 32;
}
