// From the segments' sums to one point for each byte of a scalar. final_sum.cpp does the rest. The
// threads of a warp call every product together.
#pragma once
#include "ecops/msm/cooperation.cuh"
#include "ecops/msm/shortcuts.cuh"
#include "ecops/msm/windows.cuh"
#include "ecops/msm/xyzz.cuh"
#include "mulmod_variants/modulus.cuh"

namespace ecc::msm {

// Adds *other to *target in the threads that are `active`. It is right for all points. All threads
// of a warp must call it. Cost: 12 M + 2 S.
template <class F>
ECC_FN void add_into(bool active, Xyzz<F>* target, const Xyzz<F>* other) {
  Xyzz<F> sum = Xyzz<F>::infinity(), addend = sum;
  if (active) sum = *target, addend = *other;
  bool adds = active;
  if (active && (may_be_zero(sum.zz) || may_be_zero(addend.zz))) {
    if (sum.is_infinity()) *target = addend;
    adds = !sum.is_infinity() && !addend.is_infinity();
  }
  if (!any_in_warp(adds)) return;

  const Slope<F> slope = sum.scale_for(addend);
  const bool doubles =
      adds && may_be_zero(slope.run) && slope.run.is_zero() && slope.rise.is_zero();
  if (any_in_warp(doubles)) {
    const Xyzz<F> doubled = sum.doubled();
    if (doubles) *target = doubled;
  }
  sum = sum.plus_along(slope);
  if (adds && !doubles) *target = sum;
}

// Adds the heads of every stride-th segment to their buckets. A warp sums each run of heads that
// have the same bucket, in a tree. If its first run continues one of the warp before, that sum
// stays a head, for the next launch with 32 times the stride. So no two threads write one bucket.
template <class Curve, class F>
ECC_FN void merge_heads(u32 segment_count, u32 stride, Xyzz<F>* buckets, Xyzz<F>* heads,
                        u32* head_buckets) {
  const u32 place = threadIdx.x % WARP;
  const bool exists = thread_index() <= (segment_count - 1) / stride;
  const u32 segment = exists ? thread_index() * stride : 0;
  const u32 bucket = exists ? head_buckets[segment] : NONE;
  const bool continues = bucket != NONE && segment > 0 && head_buckets[segment - stride] == bucket;
  // A bit is set for each thread that continues a run, and `rank` is the thread's place in its run.
  const u32 continuing = __ballot_sync(FULL_WARP, continues) & ~1u;
  const u32 rank = __clz(~continuing << (WARP - 1 - place));
  const u32 following = __ffs(~(continuing >> place >> 1)) - 1;
  if (exists && place == 0 && !continues) head_buckets[segment] = NONE;

#pragma unroll 1
  for (u32 distance = 1; distance <= WARP; distance *= 2) {
    if (__syncwarp(); distance < WARP && !any_in_warp(distance <= following)) continue;
    const bool last = distance == WARP;
    const bool active =
        last ? bucket != NONE && !continues : rank % (2 * distance) == 0 && distance <= following;
    const u32 other = active && !last ? segment + distance * stride : segment;
    add_into(active, active && last ? buckets + bucket : heads + segment, heads + other);
  }
}

// One level of the bucket reduction. The sum of i B[i] over a window is the sum of 2^j S[j], where
// S[j] is the sum of the buckets whose index has bit j. A tree finds all S[j] in place, with two
// additions for each bucket, and with a depth of one addition for each bit.
//
// Before level l, each node of 2^l buckets has its total in its bucket 0, and its S[j] in its
// bucket 2^j. The level joins two nodes with l + 1 additions; the total of the second is the new
// S[l]. No level needs the total of a window's first node, so that bucket keeps its own value.
template <class Curve, class F>
ECC_FN void reduce_buckets(u32 window_count, u32 level, u32 pairs, Xyzz<F>* buckets) {
  const u32 pair = thread_index() / (level + 1), offset = 1u << thread_index() % (level + 1) >> 1;
  const u32 bucket = (pair << (level + 1)) + offset;
  const bool active = pair < pairs && !Windows(window_count).is_first_of_window(bucket);
  Xyzz<F>* target = buckets + (active ? bucket : 0);
  add_into(active, target, target + (1u << level));
}

// Writes the point that has the weight 256^i in the sum, for each byte i of an element's limbs. A
// thread takes the bucket that has the weight of its bit, and eight threads join theirs in
// `bit_sums`. The results are in the Montgomery form of the CPU's field, whatever form this has.
template <class Curve, class F, class Plain>
ECC_FN void collect_byte_sums(u32 window_count, const Xyzz<F>* buckets, Xyzz<F>* bit_sums,
                              Xyzz<Plain>* byte_sums) {
  const u32 bit = thread_index();
  if (bit >= 8 * sizeof(Plain)) return;
  const Windows windows(window_count);
  u32 window = 0, rest = bit;
  while (window < windows.count && rest >= windows.width(window)) rest -= windows.width(window++);
  Xyzz<F> sum = Xyzz<F>::infinity();
  if (window < windows.count) {
    sum = buckets[windows.first_bucket(window) + (1u << rest) % windows.buckets_of(window)];
  }
#pragma unroll 1
  for (u32 doublings = 0;; doublings++) {
    if (doublings == bit % 8) bit_sums[bit] = sum;
    __syncwarp();
    if (doublings == 7) break;
    sum = sum.doubled();
  }
#pragma unroll 1
  for (u32 distance = 1; distance < 8; distance *= 2) {
    add_into(bit % (2 * distance) == 0, bit_sums + bit, bit_sums + (bit ^ distance));
    __syncwarp();
  }

  // Four of the eight threads convert one coordinate each.
  const F coordinate = reinterpret_cast<const F*>(bit_sums + bit / 8 * 8)[bit % 4];
  const Plain converted = (coordinate * F::from_plain(F::Modulus::constants().r)).to_plain();
  if (bit % 8 < 4) reinterpret_cast<Plain*>(byte_sums + bit / 8)[bit % 4] = converted;
}

}  // namespace ecc::msm
