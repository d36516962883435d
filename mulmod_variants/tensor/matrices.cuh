// The warp-wide matrix instructions that fold.cuh uses, and their meaning in plain C++ for the
// host back end. All 32 threads of a warp must call each function together.
//
// A row of a matrix is 16 bytes. A fragment is a thread's word of a matrix of 8 rows: thread 4 g +
// t holds word t of row g.
#pragma once
#include "mulmod_variants/bounds.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "The multiplication on the tensor cores needs sm_75 or later."
#endif

namespace ecc::tensor {

constexpr int WARP = 32, WARPS = ECC_MAX_THREADS / WARP;
using Row = Words<4>;

ECC_FN u32 warp() { return threadIdx.x / WARP; }
ECC_FN u32 place_in_warp() { return threadIdx.x % WARP; }

#ifdef __CUDACC__
ECC_FN u32 shared_address(const Row& row) { return __cvta_generic_to_shared(&row); }
#endif

// Loads from global memory that no kernel writes, so that the compiler may keep the row in
// registers. It would repeat __ldg in every trip of a loop.
ECC_FN Row read_only(const Row& row) {
#ifdef __CUDACC__
  Row f;
  asm("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(f[0]), "=r"(f[1]), "=r"(f[2]), "=r"(f[3])
      : "l"(__cvta_generic_to_global(&row)));
  return f;
#else
  return row;
#endif
}

// Returns the fragments of four matrices in shared memory. row_at(8 j + g) is row g of matrix j.
template <class RowAt>
ECC_FN Row load_fragments(RowAt row_at) {
  Row f;
#ifdef __CUDACC__
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f[0]), "=r"(f[1]), "=r"(f[2]), "=r"(f[3])
               : "r"(shared_address(row_at(place_in_warp())))
               : "memory");
#else
  for (u32 j = 0; j < 4; j++) f[j] = row_at(8 * j + place_in_warp() / 4)[place_in_warp() % 4];
#endif
  return f;
}

// Stores the fragments of four matrices as 32 rows in shared memory.
ECC_FN void store_fragments(Row* rows, const Row& f) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               :
               : "r"(shared_address(rows[place_in_warp()])), "r"(f[0]), "r"(f[1]), "r"(f[2]),
                 "r"(f[3])
               : "memory");
#else
#pragma unroll
  for (u32 j = 0; j < 4; j++) rows[8 * j + place_in_warp() / 4][place_in_warp() % 4] = f[j];
#endif
}

// Adds A B to a matrix C of 16 by 8 words. A has 16 rows and B has 8 columns, each of 16 PARTS
// unsigned bytes. a[2 k + h] is the fragment of part k of A's rows from 8 h on, and b[k] is that of
// part k of B's columns. Thread 4 g + t holds C[8 h + g][2 t + i] in c[2 h + i].
template <int PARTS>
ECC_FN void multiply_add(Row& c, const u32* a, const u32* b) {
  static_assert(PARTS == 1 || PARTS == 2);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#pragma unroll
  for (int i = 0; i < 2 * PARTS; i++) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(c[i % 2 * 2]), "+r"(c[i % 2 * 2 + 1])
                 : "r"(a[i]), "r"(b[i / 2]));
  }
#elif defined(__CUDACC__)
  if constexpr (PARTS == 2) {
    asm volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  } else {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(b[0]));
  }
#else
  constexpr int BYTES = 16 * PARTS;
  __shared__ std::uint8_t rows[WARPS][16][BYTES], columns[WARPS][8][BYTES];
  const u32 w = warp(), g = place_in_warp() / 4, t = place_in_warp() % 4;
  for (int k = 0; k < PARTS; k++) {
    for (int h = 0; h < 2; h++) std::memcpy(rows[w][8 * h + g] + 16 * k + 4 * t, a + 2 * k + h, 4);
    std::memcpy(columns[w][g] + 16 * k + 4 * t, b + k, 4);
  }
  __syncwarp();
  for (int j = 0; j < 4; j++) {
    const std::uint8_t *row = rows[w][8 * (j / 2) + g], *column = columns[w][2 * t + j % 2];
    u32 sum = 0;
    for (int i = 0; i < BYTES; i++) sum += row[i] * column[i];
    c[j] += sum;
  }
  __syncwarp();
#endif
}

// For the checking build: whether all threads of the warp have now called this equally often.
ECC_FN bool warp_is_whole() {
  __shared__ u32 calls[WARPS][WARP];
  u32* of_warp = calls[warp()];
  of_warp[place_in_warp()]++;
  __syncwarp();
  bool equal = true;
  for (int i = 1; i < WARP; i++) equal &= of_warp[i] == of_warp[0];
  __syncwarp();
  return equal;
}

}  // namespace ecc::tensor
