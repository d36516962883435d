// Reads through L2, past L1. Each kernel gives a result that the host checks.

// One thread follows links that are indices into the same buffer.
extern "C" __global__ void chase(u32 hops, const u32* links, u32* end, Lap* laps) {
  timed<1>(laps, [&] {
    u32 at = 0;
#pragma unroll 1
    for (u32 hop = 0; hop < hops; hop++) at = __ldcg(links + at);
    *static_cast<volatile u32*>(end) = at;
  });
}

// The whole grid reads a buffer once. Each thread gives the sum of its words.
extern "C" __global__ void __launch_bounds__(1024, 1)
    sweep(u32 vectors, const uint4* buffer, u32* sums, Lap* laps) {
  constexpr int IN_FLIGHT = 8;
  const u32 threads = gridDim.x * blockDim.x;
  timed<1>(laps, [&] {
    u32 sum = 0;
#pragma unroll 1
    for (u32 first = thread_index(); first < vectors; first += IN_FLIGHT * threads) {
      uint4 read[IN_FLIGHT];
#pragma unroll
      for (int i = 0; i < IN_FLIGHT; i++) {
        const u32 at = first + i * threads;
        read[i] = at < vectors ? __ldcg(buffer + at) : uint4{};
      }
#pragma unroll
      for (const uint4& words : read) sum += words.x + words.y + words.z + words.w;
    }
    static_cast<volatile u32*>(sums)[thread_index()] = sum;
  });
}
