// Loops with calls, and loops beyond the instruction caches, whose sizes are in their names.

__device__ __noinline__ u32 barrett_product(u32 a, u32 b) {
  constexpr u32 P = 0x7fe001;
  const u64 product = u64(a >> 9) * (b >> 9);
  const u32 rest = u32(product) - __umulhi(product >> 22, (1ull << 54) / P) * P;
  return min(rest, rest - P);
}

LOOP(called_products) { UNROLLED(i, 4) v.x[i] += barrett_product(v.x[i], v.x[8 + i]) << 9; }

// The compiler cannot see through this. It fails on dependent chains of thousands of operations.
__device__ __forceinline__ void optimization_barrier(Values& v) {
  UNROLLED(i, 16) asm volatile("" : "+r"(v.x[i]), "+f"(v.f[i]));
}

LOOP(mixed_20_kib) {
  UNROLLED(round, 52) {
    UNROLLED(i, 8) {
      v.f[i] = v.f[i] * v.f[8 + i] + 0.25f;
      v.x[i] = rotated(v.x[i], 9) * v.x[8 + (i + round) % 8] + round;
    }
    optimization_barrier(v);
  }
}

LOOP(blake2s_60_kib) { UNROLLED(round, 40) blake2s_round(v.x, round + 1), optimization_barrier(v); }

LOOP(wide_products_100_kib) {
  UNROLLED(round, 400) {
    UNROLLED(i, 8)
    v.set_pair(i, u64(v.x[2 * i] ^ v.x[(2 * i + 5) % 16]) * (0x9e3779b1 + 2 * round));
    optimization_barrier(v);
  }
}

LOOP(floats_200_kib) {
  UNROLLED(round, 355) {
    UNROLLED(i, 12) v.f[i] = (v.f[i] + v.f[(i + 5) % 12]) * v.f[12 + i % 4] * 0.5f + 0.125f;
    optimization_barrier(v);
  }
}
