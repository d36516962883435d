// The frame of a test loop: random values go in, the body runs `trips` times, and a hash comes out.
// The emulator must give the same hash, so a body is free of races and of approximate functions.

using u64 = unsigned long long;
constexpr u32 SHARED_WORDS = 4096;

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

struct Values {
  u32 x[16];
  // These lie between 0 and 1.
  float f[16];
  double d[8];
  const u32* global;
  u32* shared;

  __device__ __forceinline__ u64 pair(int i) const { return u64(x[2 * i + 1]) << 32 | x[2 * i]; }
  __device__ __forceinline__ void set_pair(int i, u64 v) { x[2 * i] = v, x[2 * i + 1] = v >> 32; }
};

__device__ __forceinline__ u32 rotated(u32 word, int by) { return __funnelshift_l(word, word, by); }

template <class Body>
__device__ __forceinline__ void run_loop(u32 trips, const u32* in, u32* out, Lap* laps, Body body) {
  __shared__ __align__(16) u32 shared[SHARED_WORDS];
  for (u32 i = threadIdx.x; i < SHARED_WORDS; i += blockDim.x) shared[i] = in[i];
  __syncthreads();
  Values v{{}, {}, {}, in, shared};
  const u32* mine = in + 32 * threadIdx.x;
  UNROLLED(i, 16) v.x[i] = mine[i], v.f[i] = (mine[16 + i] >> 8) * 0x1p-24f;
  UNROLLED(i, 8) v.d[i] = v.f[2 * i] * 0.5 + v.f[2 * i + 1] * 0x1p-25;
  timed<PASSES>(laps, [&] {
#pragma unroll 1
    for (u32 trip = 0; trip < trips; trip++) body(v, trip);
  });
  u32 hash = 0;
  UNROLLED(i, 16) hash = (hash * 31 + v.x[i]) * 33 + __float_as_uint(v.f[i]);
  UNROLLED(i, 8) hash = (hash * 31 + __double2loint(v.d[i])) * 33 + __double2hiint(v.d[i]);
  out[thread_index()] = hash;
}

// The body follows in braces. It has the values `v` and the number of the `trip`.
#define LOOP(name)                                                                     \
  __device__ __forceinline__ void name##_body(Values& v, u32 trip);                    \
  extern "C" __global__ void __launch_bounds__(512, 1)                                 \
      name(u32 trips, const u32* in, u32* out, Lap* laps) {                            \
    run_loop(trips, in, out, laps, [](Values& v, u32 trip) { name##_body(v, trip); }); \
  }                                                                                    \
  __device__ __forceinline__ void name##_body(Values& v, [[maybe_unused]] u32 trip)

// Eight mixing steps of BLAKE2s, with the number of the round for a message.
__device__ __forceinline__ void blake2s_round(u32* x, u32 message) {
  const auto mix = [&](int a, int b, int c, int d) {
    UNROLLED(i, 2) {
      x[a] += x[b] + message, x[d] = rotated(x[d] ^ x[a], 16 + 8 * i);
      x[c] += x[d], x[b] = rotated(x[b] ^ x[c], 20 + 5 * i);
    }
  };
  UNROLLED(i, 4) mix(i, 4 + i, 8 + i, 12 + i);
  UNROLLED(i, 4) mix(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
}
