// Multiplies each thread's N limbs, as a vector of bytes, by the constant matrix of constants.py.
//
// A tensor core wants a vector spread over four threads, so the limbs go through shared memory on
// the way in and out. There, a plane holds 16 bytes of each thread. A part is a plane of the input,
// and a tile is 8 columns of the matrix, whose sums fill a plane. No address depends on a value.
#pragma once
#include "mulmod_variants/tensor/matrices.cuh"

namespace ecc::tensor {

constexpr int N = ECC_TENSOR_LIMBS, PARTS = (N + 3) / 4, TILES = 2 * PARTS;
// With more planes, a block of 512 threads would not fit its 48 KiB.
constexpr int MOST_PLANES = 6, PLANES = TILES < MOST_PLANES ? TILES : MOST_PLANES;
static_assert(PARTS <= PLANES, "the prime has 768 bits at most");

}  // namespace ecc::tensor

// Each thread's fragments of the matrix, four at a time.
__device__ ecc::tensor::Row TENSOR_MATRIX[(ecc::tensor::TILES * ecc::tensor::PARTS + 3) / 4][32];

namespace ecc::tensor {

// Returns a tile's fragments for COUNT parts from `part` on. Parts go in pairs, and then one alone.
template <int COUNT>
ECC_FN Words<COUNT> matrix_fragments(int tile, int part) {
  const int first = part * TILES + tile * COUNT;
  return read_only(TENSOR_MATRIX[first / 4][place_in_warp()]).slice<COUNT>(first % 4);
}

// The fragments of a warp's 32 vectors. An instruction takes half of the vectors.
class Vectors {
 public:
  ECC_FN explicit Vectors(const Row (*planes)[WARP]) {
#pragma unroll
    for (int k = 0; k < PARTS / 2; k++) {
#pragma unroll
      for (int half = 0; half < 2; half++) {
        paired_[k][half] = load_fragments(
            [&](u32 i) -> const Row& { return planes[2 * k + i / 16][16 * half + i % 16]; });
      }
    }
    if constexpr (PARTS % 2) {
      last_ = load_fragments([&](u32 i) -> const Row& { return planes[PARTS - 1][i]; });
    }
  }

  // Returns the fragments of the sums, with every two neighbouring columns joined in a word.
  ECC_FN Row times_tile(int tile) const {
    Row joined;
#pragma unroll
    for (int half = 0; half < 2; half++) {
      Row sums{};
#pragma unroll
      for (int k = 0; k < PARTS / 2; k++) {
        multiply_add<2>(sums, paired_[k][half].limb, matrix_fragments<2>(tile, 2 * k).limb);
      }
      if constexpr (PARTS % 2) {
        multiply_add<1>(sums, last_.limb + 2 * half, matrix_fragments<1>(tile, PARTS - 1).limb);
      }
      // The funnel shift keeps one of these on the ALU. ptxas may give the other to the multiplier.
      joined[2 * half] = sums[0] + __funnelshift_l(0, sums[1], 8);
      joined[2 * half + 1] = sums[2] + (sums[3] << 8);
    }
    return joined;
  }

 private:
  Row paired_[(PARTS + 1) / 2][2], last_;
};

// The integer lower + upper 2^16. Each limb has the sums of two columns.
struct Sums {
  Words<N> lower, upper;

  ECC_FN Words<N + 1> merged() const {
    auto sum = upper.slice<N + 1>(0);
    shift_left(sum, 16);
    ECC_NO_CARRY(add(sum, sum, lower.slice<N + 1>(0)));
    return sum;
  }
};

// Returns the sum of each byte of `limbs` times its row of the matrix. A column's sum is at most
// 4 N 255^2, and two joined ones are at most 257 times that, which is below 2^31.
ECC_FN Sums fold(const Words<N>& limbs) {
  ECC_CHECK(warp_is_whole(), "all threads of a warp multiply together");
  __shared__ Row planes_of_warp[WARPS][PLANES][WARP];
  const auto planes = planes_of_warp[warp()];
#pragma unroll
  for (int part = 0; part < PARTS; part++) planes[part][place_in_warp()] = limbs.slice<4>(4 * part);
  __syncwarp();
  const Vectors vectors(planes);

  // Even tiles have the sums for the two lower bytes of four limbs, and odd tiles for the upper.
  Words<4 * PARTS> halves[2];
#pragma unroll
  for (int first = 0; first < TILES; first += PLANES) {
    const int end = first + PLANES < TILES ? first + PLANES : TILES;
    __syncwarp();
#pragma unroll
    for (int tile = first; tile < end; tile++) {
      store_fragments(planes[tile - first], vectors.times_tile(tile));
    }
    __syncwarp();
#pragma unroll
    for (int tile = first; tile < end; tile++) {
      const Row row = planes[tile - first][place_in_warp()];
#pragma unroll
      for (int i = 0; i < 4; i++) halves[tile % 2][tile / 2 * 4 + i] = row[i];
    }
  }
  return {halves[0].slice<N>(0), halves[1].slice<N>(0)};
}

}  // namespace ecc::tensor
