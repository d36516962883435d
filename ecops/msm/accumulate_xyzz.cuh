// Bucket accumulation with mixed additions in XYZZ coordinates, at 8 M + 2 S each. A thread has one
// segment, and keeps its sum in registers. The threads of a warp call every product together.
#pragma once
#include "ecops/common/prefetch.cuh"
#include "ecops/msm/stages.cuh"

namespace ecc::msm {

template <class Curve, class F>
ECC_FN void accumulate_xyzz(u32 rows, u32 segment_count, u32 bucket_count,
                            const Affine<Curve>* points, const Affine<Curve>* images,
                            const u32* list, const u32* ends, Xyzz<F>* buckets, Xyzz<F>* heads,
                            u32* head_buckets) {
  const Segments<Curve> segments{segment_count, bucket_count, {rows, points, images},
                                 list,          ends,         buckets,
                                 heads,         head_buckets};
  Cursor at = segments.start(thread_index());
  auto sum = Xyzz<F>::infinity();
  const auto begin = [&](const Affine<Curve>& p) { sum = {p.x, p.y, F::one(), F::one()}; };
#pragma unroll 1
  for (;;) {
    Affine<Curve> point;
    const bool adds =
        segments.next_addition(thread_index(), at, point, begin, [&] { return sum; }) != NONE;
    if (!any_in_warp(adds)) return;

    // The next trip takes two points if it begins a bucket.
    const bool looks_ahead = at.position + 1 < at.stop;
    const u32 later = looks_ahead ? list[at.position + 1] : 0;
    const u32 next = looks_ahead ? list[at.position] : 0;
    const Slope<F> slope = sum.slope_to(point.x, point.y);
    prefetch(segments.points.of_entry(next));
    if (at.position == at.end) prefetch(segments.points.of_entry(later));

    bool same_x = adds && may_be_zero(slope.run);
    if (!any_in_warp(same_x) || !any_in_warp(same_x = same_x && slope.run.is_zero())) {
      sum = sum.plus_along(slope);
      continue;
    }
    // Only the threads with equal or opposite points advance. The others take their point again.
    const bool opposite = !slope.rise.is_zero();
    const Xyzz<F> doubled = sum.doubled();
    if (same_x) {
      sum = doubled, at.is_infinity = opposite;
    } else if (adds) {
      at.position--;
    }
  }
}

}  // namespace ecc::msm
