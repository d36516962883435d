// Loops in which threads work together: by shuffles, in shared memory, and on the tensor cores.

constexpr u32 WHOLE_WARP = ~0u;

LOOP(bitonic_merge) {
  UNROLLED(i, 2) v.x[i] = v.x[i] * 69069 + trip;
  UNROLLED(step, 5) UNROLLED(i, 2) {
    const u32 other = __shfl_xor_sync(WHOLE_WARP, v.x[i], 16 >> step);
    v.x[i] = threadIdx.x & 16 >> step ? max(v.x[i], other) : min(v.x[i], other);
  }
}

LOOP(warp_diffusion) {
  UNROLLED(i, 3) {
    const float left = __shfl_up_sync(WHOLE_WARP, v.f[i], 1);
    const float right = __shfl_down_sync(WHOLE_WARP, v.f[i], 1);
    v.f[i] += 0.2f * (left + right - 2 * v.f[i]);
  }
}

LOOP(limbs_across_lanes) {
  u64 sum = v.x[0];
  UNROLLED(i, 4) {
    sum += u64(v.x[1]) * __shfl_sync(WHOLE_WARP, v.x[2], i, 4);
    sum = (sum >> 32) + __shfl_down_sync(WHOLE_WARP, u32(sum), 1, 4);
  }
  v.x[0] = sum >> 32, v.x[2] = u32(sum) | 1;
}

LOOP(ranks_by_ballot) {
  UNROLLED(i, 3) {
    const u32 votes = __ballot_sync(WHOLE_WARP, v.x[i] >> 20 & 1);
    v.x[i] = v.x[i] * 0x9e3779b1 + __popc(votes << (31 - threadIdx.x % 32));
  }
}

LOOP(shared_chase_serial) {
  UNROLLED(i, 4) v.x[0] += v.shared[v.x[0] % 128 * 32 + threadIdx.x % 32] >> 7;
}

LOOP(shared_crc_tables) {
  UNROLLED(i, 2) {
    const u32 word = v.x[i] ^ trip;
    v.x[i] = 0;
    UNROLLED(byte, 4) v.x[i] ^= v.shared[256 * byte + (word >> 8 * byte & 255)];
  }
}

LOOP(shared_broadcast_filter) {
  const u32* taps = v.shared + trip % 16 * 8;
  UNROLLED(tap, 8) UNROLLED(i, 3) v.x[i] += taps[tap] * v.x[4 + tap + i];
}

LOOP(shared_pairs_by_stride) {
  const uint2* pairs = reinterpret_cast<const uint2*>(v.shared) + 2 * threadIdx.x + trip % 2;
  UNROLLED(i, 3) {
    const uint2 pair = pairs[256 * i];
    v.set_pair(i, v.pair(i) + u64(pair.x ^ trip) * pair.y);
  }
}

LOOP(shared_private_counters) {
  volatile u32* counters = v.shared + threadIdx.x;
  UNROLLED(i, 3) {
    v.x[0] = v.x[0] * 1664525 + 1013904223;
    const u32 bin = (v.x[0] >> 29) * 512, count = counters[bin];
    counters[bin] = count + 1, v.x[1] ^= count;
  }
}

LOOP(block_butterflies) {
  UNROLLED(stage, 2) {
    u32* words = v.shared + 1024 * stage;
    UNROLLED(i, 2) words[512 * i + threadIdx.x] = v.x[i];
    __syncthreads();
    UNROLLED(i, 2) v.x[i] += __umulhi(words[512 * i + (threadIdx.x ^ 32 << stage)], v.x[8 + i]);
  }
}

// Older cards lack these instructions. Plain ones then keep the loops from being empty.
#if __CUDA_ARCH__ >= 800
#define MMA(shape_and_types, c, a, b)                                   \
  asm volatile("mma.sync.aligned." shape_and_types                      \
               " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : "+r"((c)[0]), "+r"((c)[1]), "+r"((c)[2]), "+r"((c)[3]) \
               : "r"((a)[0]), "r"((a)[1]), "r"((a)[2]), "r"((a)[3]), "r"((b)[0]), "r"((b)[1]))
#else
#define MMA(shape_and_types, c, a, b) UNROLLED(k, 4)(c)[k] += (a)[k] * (b)[k % 2]
#endif
#if __CUDA_ARCH__ >= 900
#define LOAD_MATRICES(to, row)                                                 \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" \
               : "=r"((to)[0]), "=r"((to)[1]), "=r"((to)[2]), "=r"((to)[3])    \
               : "r"(u32(__cvta_generic_to_shared(row)))                       \
               : "memory")
#define STORE_MATRICES(row, from)                                                                \
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0,%1,%2,%3};" ::"r"((from)[0]), \
               "r"((from)[1]), "r"((from)[2]), "r"((from)[3]),                                   \
               "r"(u32(__cvta_generic_to_shared(row)))                                           \
               : "memory")
#else
#define LOAD_MATRICES(to, row) UNROLLED(k, 4)(to)[k] = (row)[k]
#define STORE_MATRICES(row, from) UNROLLED(k, 4)(row)[k] = (from)[k]
#endif
#define BYTES "m16n8k32.row.col.s32.u8.u8.s32"

LOOP(tensor_tiles_from_shared) {
  UNROLLED(step, 2) {
    u32 a[4];
    LOAD_MATRICES(a, v.shared + (trip + step) % 8 * 128 + threadIdx.x % 32 * 4);
    UNROLLED(i, 3) MMA(BYTES, v.x + 4 * i, a, v.x + 12 + i % 2 * 2);
  }
}

LOOP(tensor_signed_layers) {
  u32 sums[2][4] = {};
  UNROLLED(i, 2) MMA("m16n8k32.row.col.s32.s8.s8.s32", sums[i], v.x, v.x + 8 + 2 * i);
  UNROLLED(k, 4) v.x[k] = __byte_perm(sums[0][k], sums[1][k], 0x5410) + trip;
}

LOOP(tensor_round_trip_with_products) {
  u32 sums[4] = {}, *row = v.shared + 4 * threadIdx.x;
  MMA(BYTES, sums, v.x, v.x + 12);
  STORE_MATRICES(row, sums);
  __syncwarp();
  const uint4 mine = *reinterpret_cast<uint4*>(row);
  __syncwarp();
  const u32 words[4] = {mine.x, mine.y, mine.z, mine.w};
  UNROLLED(i, 4) {
    u64 sum = words[i];
    UNROLLED(j, 3) sum += u64(words[(i + j) % 4]) * v.x[8 + j];
    v.x[i] = sum ^ sum >> 32;
  }
}

// The halves are 1 and 2, so every sum is exact.
LOOP(tensor_half_accumulators) {
  u32 halves[8], sums[3][4] = {};
  UNROLLED(i, 8) halves[i] = ((v.x[i] += trip) >> 4 & 0x4000400) + 0x3c003c00;
  UNROLLED(round, 2) UNROLLED(i, 3) {
    MMA("m16n8k16.row.col.f32.f16.f16.f32", sums[i], halves + 4 * round, halves + 2 * i);
  }
  UNROLLED(i, 3) UNROLLED(k, 4) v.f[k] = v.f[k] * 0.5f + __uint_as_float(sums[i][k]);
}
