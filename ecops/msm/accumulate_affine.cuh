// Bucket accumulation with gECC's batched affine additions (section 3.2), at 5 M + 1 S each.
//
// A thread has several segments, whose sums lie in device memory. In each round it adds one point
// to every sum, and the whole block shares one inversion by Montgomery's trick. As in gECC's fused
// kernels, one pass over the segments finishes these additions and multiplies the denominators of
// the next. The threads of a warp call every product together.
//
// Nothing is prefetched. The kernel is short of memory bandwidth, and prefetching made it slower.
#pragma once
#include "ecops/common/column_major.cuh"
#include "ecops/msm/stages.cuh"
#include "mulmod_variants/common/safegcd.cuh"

namespace ecc::msm {

// Returns 1 / value for every thread of the block. No value may be zero. The warp `inverter`
// gathers the other warps' values, inverts their product, and scatters the inverses.
template <class F>
ECC_FN F invert_in_block(const F& value, u32 inverter) {
  __shared__ F values[ECC_MAX_THREADS];
  values[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x / WARP == inverter % (blockDim.x / WARP)) {
    F prefixes[ECC_MAX_THREADS / WARP], running = F::one();
    u32 i = threadIdx.x % WARP;
#pragma unroll 1
    for (; i < blockDim.x; i += WARP) prefixes[i / WARP] = running, running = running * values[i];
    running = invert_safegcd(running);
#pragma unroll 1
    while (i >= WARP) {
      const F factor = values[i -= WARP];
      values[i] = running * prefixes[i / WARP], running = running * factor;
    }
  }
  __syncthreads();
  return values[threadIdx.x];
}

// Returns p + q for finite points that are not opposite. `inverse` is that of `prefix` times the
// slope's denominator, and becomes that of `prefix`.
template <class Curve, class F>
ECC_FN Affine<Curve> add_with_inverse(const Affine<Curve>& p, const Affine<Curve>& q,
                                      const F& prefix, F& inverse) {
  Slope<F> slope{q.y - p.y, q.x - p.x};
  if (any_in_warp(may_be_zero(slope.run))) {
    const F numerator = p.tangent_numerator();
    if (slope.run.is_zero()) slope = {numerator, twice(p.y)};
    __syncwarp();
  }
  const F over_run = inverse * prefix;
  inverse = inverse * slope.run;
  return p.add_along(slope.rise * over_run, q.x);
}

// Each scratch array has room for one field element for each segment.
template <class Curve, class F>
ECC_FN void accumulate_affine(u32 rows, u32 segment_count, u32 bucket_count,
                              const Affine<Curve>* points, const Affine<Curve>* images,
                              const u32* list, const u32* ends, Xyzz<F>* buckets, Xyzz<F>* heads,
                              u32* head_buckets, u32* cursor_memory, u32* entries, u32* x_memory,
                              u32* y_memory, u32* prefix_memory) {
  const Segments<Curve> segments{segment_count, bucket_count, {rows, points, images},
                                 list,          ends,         buckets,
                                 heads,         head_buckets};
  Cursor* cursors = reinterpret_cast<Cursor*>(cursor_memory);
  const Columns<F> x(x_memory), y(y_memory), prefixes(prefix_memory);
  for_own_rows(segment_count, [&](u32 s) { cursors[s] = segments.start(s), entries[s] = NONE; });

  // This is the inverse of the product of the denominators that have not been used yet.
  F inverse = F::one();
#pragma unroll 1
  for (u32 round = 0;; round++) {
    // Montgomery's trick gives the inverses in the opposite order, so the direction alternates.
    const u32 stride = round % 2 ? -thread_count() : thread_count();
    u32 s = round % 2 ? segment_count + stride + thread_index() : thread_index();
    F product = F::one();
    bool unfinished = false;
#pragma unroll 1
    for (u32 entry = entries[s]; s < segment_count; s += stride) {
      Cursor at = cursors[s];
      const u32 next_entry = s + stride < segment_count ? entries[s + stride] : NONE;
      auto sum = Affine<Curve>::infinity();
      if (const bool adds = entry != NONE; any_in_warp(adds)) {
        // A segment that adds nothing has the denominator 1, and its sum is not used.
        Affine<Curve> point{F::one(), F::one()};
        if (adds) sum = {x.load(s), y.load(s)}, segments.points.load(entry, point);
        sum = add_with_inverse(sum, point, prefixes.load(s), inverse);
      }

      Affine<Curve> point;
      entry = segments.next_addition(
          s, at, point, [&](const Affine<Curve>& p) { sum = p; },
          [&] { return Xyzz<F>{sum.x, sum.y, F::one(), F::one()}; });
      F denominator = entry == NONE ? F::one() : point.x - sum.x;
      if (may_be_zero(denominator) && denominator.is_zero()) {
        at.is_infinity = !(point.y - sum.y).is_zero();
        denominator = at.is_infinity ? F::one() : twice(sum.y);
        if (at.is_infinity) entry = NONE;
      }
      x.store(s, sum.x), y.store(s, sum.y);
      cursors[s] = at, entries[s] = entry, prefixes.store(s, product);
      unfinished |= !at.is_done;
      if (any_in_warp(entry != NONE)) product = product * denominator;
      entry = next_entry;
    }
    if (!__syncthreads_or(unfinished)) return;
    inverse = invert_in_block(product, blockIdx.x + round);
  }
}

}  // namespace ecc::msm
