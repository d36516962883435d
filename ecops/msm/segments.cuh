// The sorted list is cut into segments of equal length, with no regard to its buckets. So all
// threads have equal work, however the scalars are distributed.
//
// A bucket gets the sum of its entries in the segment in which it begins. What a later segment has
// of it is that segment's head, which reduction.cuh adds to the bucket.
#pragma once
#include "ecops/msm/terms.cuh"
#include "ecops/msm/xyzz.cuh"

namespace ecc::msm {

// The progress in one segment.
struct alignas(16) Cursor {
  // These are places in the list: the next entry, and the ends of its bucket and of the segment.
  u32 position, end, stop;
  u32 bucket : 29;
  // The current sum is the segment's head; it is infinity; it has been stored for the last time.
  u32 is_head : 1, is_infinity : 1, is_done : 1;
};

template <class Curve, class F = typename Curve::Field>
struct Segments {
  u32 count, bucket_count;
  Points<Curve> points;
  const u32 *list, *ends;
  Xyzz<F>*buckets, *heads;
  // This is the bucket of each segment's head, or NONE if it has no head.
  u32* head_buckets;

  ECC_FN Cursor start(u32 segment) const {
    const u32 total = ends[bucket_count - 1], length = (total + count - 1) / count;
    Cursor at{};
    at.position = umin(segment * length, total), at.stop = umin(at.position + length, total);
    at.is_infinity = true, at.is_done = at.position == at.stop;
    if (!at.is_done) {
      enter_bucket(at, bucket_of(at.position));
      at.is_head = at.position > (at.bucket ? ends[at.bucket - 1] : 0);
    }
    head_buckets[segment] = at.is_head ? u32{at.bucket} : NONE;
    return at;
  }

  // Advances to the next point that must be added to a finite sum. Sets `point` and returns its
  // entry, or returns NONE at the segment's end. On the way it calls begin(point) for each point
  // that becomes the sum, and stores each finished sum(). It multiplies nothing, so the threads of
  // a warp may diverge in it.
  template <class Begin, class Sum>
  ECC_FN u32 next_addition(u32 segment, Cursor& at, Affine<Curve>& point, Begin begin,
                           Sum sum) const {
    while (!at.is_done) {
      if (at.position == umin(at.end, at.stop)) {
        Xyzz<F>& finished = at.is_head ? heads[segment] : buckets[at.bucket];
        if (at.is_infinity) {
          finished = Xyzz<F>::infinity();
        } else {
          finished = sum();
        }
        at.is_head = false, at.is_infinity = true, at.is_done = at.position == at.stop;
        if (at.is_done) break;
        enter_bucket(at, at.bucket + 1);
      }
      const u32 entry = list[at.position++];
      if (!points.load(entry, point)) continue;
      if (!at.is_infinity) return entry;
      begin(point);
      at.is_infinity = false;
    }
    point = Affine<Curve>::infinity();
    return NONE;
  }

 private:
  ECC_FN u32 bucket_of(u32 position) const {
    u32 bucket = 0;
    for (u32 step = 1u << (31 - __clz(bucket_count)); step > 0; step /= 2) {
      if (bucket + step < bucket_count && ends[bucket + step - 1] <= position) bucket += step;
    }
    return bucket;
  }

  // Finds the bucket of the cursor's entry. It is usually `low`, and never an earlier one. Steps of
  // growing length pass the empty buckets, so that a few of those cost little.
  ECC_FN void enter_bucket(Cursor& at, u32 low) const {
    while ((at.end = ends[low]) <= at.position) {
      u32 step = 1;
      while (low + 2 * step < bucket_count && ends[low + 2 * step] <= at.position) step *= 2;
      low += step;
    }
    at.bucket = low;
  }
};

}  // namespace ecc::msm
