// What the SMs get of the connections that they share. The host checks each kernel's results.

constexpr u32 THREADS = 1024, IN_FLIGHT = 16;

// Each block goes through a region of its own, `trips` times.
template <class Visit>
__device__ __forceinline__ void sweep(u32 trips, u32 words, Lap* laps, Visit visit) {
  timed<PASSES>(laps, [&] {
    for (u32 trip = 0; trip < trips; trip++) {
#pragma unroll 1
      for (u32 at = threadIdx.x; at < words; at += IN_FLIGHT * THREADS) {
#pragma unroll
        for (u32 i = 0; i < IN_FLIGHT; i++) visit(size_t{blockIdx.x} * words + at + i * THREADS);
      }
    }
  });
}

// Each thread gives the sum of the words that it has read past L1.
extern "C" __global__ void __launch_bounds__(THREADS, 1)
    reads(u32 trips, u32 words, const u32* buffer, u32* results, Lap* laps) {
  u32 sum = 0;
  sweep(trips, words, laps, [&](size_t at) { sum += __ldcg(buffer + at); });
  results[thread_index()] = sum;
}

// Each thread counts its stores into the words, and gives the last of them.
extern "C" __global__ void __launch_bounds__(THREADS, 1)
    writes(u32 trips, u32 words, u32* buffer, u32* results, Lap* laps) {
  u32 count = 0;
  sweep(trips, words, laps, [&](size_t at) { __stwb(buffer + at, ++count); });
  results[thread_index()] = __ldcg(buffer + size_t{blockIdx.x + 1} * words - THREADS + threadIdx.x);
}

__device__ __forceinline__ u32 multiprocessor() {
  u32 number;
  asm("mov.u32 %0, %%smid;" : "=r"(number));
  return number;
}

// A loop of COUNT instructions. Those of another STEP are other code. Each warp of two
// neighbouring SMs starts `delay` cycles after the one before.
template <int COUNT, int STEP>
__device__ __forceinline__ void add_up(u32 trips, u32 delay, u32* results, Lap* laps) {
  float sums[IN_FLIGHT];
#pragma unroll
  for (u32 i = 0; i < IN_FLIGHT; i++) sums[i] = i;
  timed<PASSES>(laps, [&] {
    const u32 wait = delay * (threadIdx.x / 32 * 2 + multiprocessor() % 2);
    for (const u32 start = clock(); u32(clock()) - start < wait;) continue;
#pragma unroll 1
    for (u32 trip = 0; trip < trips; trip++) {
#pragma unroll
      for (int round = 0; round < COUNT / IN_FLIGHT; round++) {
#pragma unroll
        for (float& sum : sums)
          asm volatile("add.rn.f32 %0, %0, %1;" : "+f"(sum) : "f"(1.f * STEP));
      }
    }
  });
  u32 total = 0;
#pragma unroll
  for (u32 i = 0; i < IN_FLIGHT; i++) total += (u32(sums[i]) - i) / STEP;
  results[thread_index()] = total;
}

// With `apart`, the SMs of even and of odd number run different loops.
#define FETCHES(name, count)                                                                 \
  extern "C" __global__ void name(u32 trips, u32 apart, u32 delay, const u32*, u32* results, \
                                  Lap* laps) {                                               \
    if (multiprocessor() & apart) return add_up<count, 2>(trips, delay, results, laps);      \
    add_up<count, 1>(trips, delay, results, laps);                                           \
  }
FETCHES(short_loop, SHORT_LOOP)
FETCHES(long_loop, LONG_LOOP)
