// Counts an SM's cycles and the nanoseconds that they take, while every warp runs one matrix
// instruction after each chain of `gap` multiplies. Each matrix instruction adds its depth to
// `sum`.
enum Kind { NONE, IMMA, HMMA, DMMA };

template <Kind KIND>
__device__ __forceinline__ u32 matrix_product(u32 one) {
#if __CUDA_ARCH__ >= 800
  if constexpr (KIND == IMMA) {
    u32 d[4];
    asm volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
        "{0,0,0,0};"
        : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3])
        : "r"(one * 0x01010101));
    return d[0];
  } else if constexpr (KIND == HMMA) {
    float d[4];
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
        "{%5,%5,%5,%5};"
        : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])
        : "r"(one * 0x3c003c00), "f"(0.f));
    return d[0];
  } else if constexpr (KIND == DMMA) {
    double d[2];
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {0.,0.};"
                 : "=d"(d[0]), "=d"(d[1])
                 : "d"(double(one)));
    return d[0];
  }
#endif
  return 0;
}

__device__ __forceinline__ u32 nanoseconds() {
  u32 now;
  asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
  return now;
}

struct Count {
  u32 cycles, nanoseconds, sum;
};

// `one` is 1, which the compiler must not know.
template <Kind KIND>
__device__ __forceinline__ void count(u32 trips, u32 gap, u32 one, Count* counts) {
  const u32 first_time = nanoseconds(), first_cycle = clock();
  u32 sum = 0, factor = one;
#pragma unroll 1
  for (u32 trip = 0; trip < trips; trip++) {
#pragma unroll 1
    for (u32 i = 0; i < gap; i++) factor *= one;
    sum += factor + matrix_product<KIND>(factor);
  }
  const u32 time = nanoseconds() - first_time, cycles = u32(clock()) - first_cycle;
  counts[thread_index() / 32] = {cycles, time, sum};
}

#define KERNEL(KIND)                                                                    \
  extern "C" __global__ void clock_##KIND(u32 trips, u32 gap, u32 one, Count* counts) { \
    count<KIND>(trips, gap, one, counts);                                               \
  }
KERNEL(NONE)
KERNEL(IMMA)
KERNEL(HMMA)
KERNEL(DMMA)
