// How the bits of a scalar are divided into windows, and where each window's buckets lie.
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc::msm {

// Each scalar becomes PARTS signed integers, whose magnitudes are below 2^(BITS - 1). Each of those
// and its point are a term. constants.py sets both macros.
constexpr u32 PARTS = ECC_MSM_PARTS, BITS = ECC_MSM_BITS;

// The widths differ by one bit at most, so that no window has only a few crowded buckets. The wide
// windows come first. A window of c bits has digits from -2^(c - 1) to 2^(c - 1), and 2^(c - 1)
// buckets. Bucket i is for the magnitude i, except that bucket 0 is for 2^(c - 1).
struct Windows {
  u32 count, narrow_width, wide_count;

  ECC_FN Windows(u32 windows)
      : count(windows), narrow_width(BITS / windows), wide_count(BITS % windows) {}

  ECC_FN u32 width(u32 window) const { return narrow_width + (window < wide_count); }
  ECC_FN u32 buckets_of(u32 window) const { return 1u << (width(window) - 1); }

  // All windows' buckets lie in one array. The window `count` gives its length.
  ECC_FN u32 first_bucket(u32 window) const {
    return (window + umin(window, wide_count)) << (narrow_width - 1);
  }

  ECC_FN bool is_first_of_window(u32 bucket) const {
    return bucket % buckets_of(bucket < first_bucket(wide_count) ? 0 : count) == 0;
  }
};

// A digit is stored as its bucket, and a list's entry as the index of its term. Both have this bit
// if the point is to be subtracted.
constexpr u32 NEGATIVE = 1u << 31;
// This stands for a digit that is zero, and for no bucket or entry.
constexpr u32 NONE = ~0u;

}  // namespace ecc::msm
