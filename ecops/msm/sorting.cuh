// Cuts the scalars into signed digits, and sorts the terms of every window by bucket.
//
// It is a counting sort in two passes: first by group, which is 2^group_bits consecutive buckets,
// and then by bucket. A pass counts, turns the counts into starts, and scatters. That advances each
// start to the end of its group or bucket. Each block takes a tile of equal length, however the
// digits are distributed. The order within a bucket differs from run to run.
#pragma once
#include "ecops/msm/terms.cuh"
#include "ecops/msm/xyzz.cuh"

namespace ecc::msm {

// constants.py sets these sizes, which the schedule needs too.
constexpr u32 SORT_THREADS = ECC_MSM_SORT_THREADS, TILE = ECC_MSM_TILE;
constexpr u32 MAX_GROUPS = ECC_MSM_MAX_GROUPS, BINS = ECC_MSM_BINS;
constexpr u32 PER_THREAD = TILE / SORT_THREADS;

struct alignas(8) Item {
  u32 bucket, entry;
};

// Calls body(i) for each i below `count`, spread over the block.
template <class Body>
ECC_FN void in_block(u32 count, Body body) {
  for (u32 i = threadIdx.x; i < count; i += SORT_THREADS) body(i);
}

template <class Curve>
ECC_FN void clear_counts(u32 groups, u32 buckets, u32* group_ends, u32* ends) {
  for_own_rows(groups, [&](u32 group) { group_ends[group] = 0; });
  for_own_rows(buckets, [&](u32 bucket) { ends[bucket] = 0; });
}

// Writes the digits, window after window, and counts those of each group.
template <class Curve, class Plain>
ECC_FN void recode(u32 rows, u32 window_count, u32 group_bits, const Plain* k, u32* digits,
                   u32* group_ends) {
  __shared__ u32 counts[MAX_GROUPS];
  const Windows windows(window_count);
  const u32 groups = windows.first_bucket(windows.count) >> group_bits;
  in_block(groups, [&](u32 group) { counts[group] = 0; });
  __syncthreads();
  for_own_rows(rows, [&](u32 row) {
    SignedScalar parts[PARTS];
    split(k[row], parts);
#pragma unroll
    for (u32 part = 0; part < PARTS; part++) {
      auto rest = parts[part].magnitude;
      bool carry = false;
      for (u32 window = 0; window < windows.count; window++) {
        const u32 half = windows.buckets_of(window), value = (rest[0] & (2 * half - 1)) + carry;
        shift_right(rest, windows.width(window));
        carry = value > half;
        const u32 magnitude = carry ? 2 * half - value : value;
        const u32 bucket = windows.first_bucket(window) + (magnitude & (half - 1));
        const u32 sign = carry != parts[part].negative ? NEGATIVE : 0;
        digits[(window * PARTS + part) * rows + row] = magnitude ? bucket | sign : NONE;
        if (magnitude) atomic_add(counts[bucket >> group_bits], 1);
      }
    }
  });
  __syncthreads();
  in_block(groups, [&](u32 group) {
    if (counts[group]) atomic_add(group_ends[group], counts[group]);
  });
}

// Replaces `length` counts by their starts, of which the first is `start`. Calls if_empty(i) for
// each count that is zero.
template <class IfEmpty>
ECC_FN void counts_to_starts(u32* counts, u32 length, u32 start, IfEmpty if_empty) {
  const u32 each = (length + SORT_THREADS - 1) / SORT_THREADS;
  const u32 from = umin(threadIdx.x * each, length), to = umin(from + each, length);
  u32 sum = 0;
  for (u32 i = from; i < to; i++) sum += counts[i];
  start += block_prefix_sum<SORT_THREADS>(sum);
  for (u32 i = from; i < to; i++) {
    const u32 count = counts[i];
    counts[i] = start, start += count;
    if (count == 0) if_empty(i);
  }
}

// Runs as one block.
template <class Curve>
ECC_FN void find_group_starts(u32 groups, u32* group_ends) {
  counts_to_starts(group_ends, groups, 0, [](u32) {});
}

// Runs as one block for each group. No later step writes an empty bucket, so this one does.
template <class Curve, class F>
ECC_FN void find_bucket_starts(u32 group_bits, const u32* group_ends, u32* ends, Xyzz<F>* buckets) {
  const u32 first = blockIdx.x << group_bits, start = blockIdx.x ? group_ends[blockIdx.x - 1] : 0;
  counts_to_starts(ends + first, 1u << group_bits, start,
                   [&](u32 i) { buckets[first + i] = Xyzz<F>::infinity(); });
}

// Moves the items load(0) to load(TILE - 1) to their places, by calling store(place, item). An
// item's key is its bucket >> shift, and starts[key] is the next free place for that key.
//
// The tile is first sorted in shared memory, so that one atomic addition serves all its items of a
// key, and their stores coalesce. That covers BINS keys from `first_key` on. Items past those are
// rare unless there are few items in all, and they go one by one.
template <class Load, class Store>
ECC_FN void scatter_tile(u32 shift, u32 first_key, u32* starts, Load load, Store store) {
  constexpr u32 OWN_BINS = BINS / SORT_THREADS;
  __shared__ Item staged[TILE];
  // An item with no bin is counted in a spare one, which saves a branch.
  __shared__ u32 bins[BINS + WARP], staged_count;
  __shared__ std::uint16_t staged_starts[BINS];
  const auto bin_of = [&](Item item) { return (item.bucket >> shift) - first_key; };
  const auto own = [](u32 i) { return i * SORT_THREADS + threadIdx.x; };

  Item items[PER_THREAD];
#pragma unroll
  for (u32 i = 0; i < PER_THREAD; i++) items[i] = load(own(i));
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; i++) bins[own(i)] = 0;
  if (threadIdx.x < WARP) bins[BINS + threadIdx.x] = 0;
  if (threadIdx.x == 0) staged_count = 0;
  __syncthreads();

  // These are the items' places within their bins. Two share a register.
  u32 ranks[PER_THREAD / 2] = {};
  bool all_in_bins = true;
#pragma unroll
  for (u32 i = 0; i < PER_THREAD; i++) {
    const u32 bin = umin(bin_of(items[i]), BINS + threadIdx.x % WARP);
    ranks[i / 2] |= atomic_add(bins[bin], 1) << i % 2 * 16;
    all_in_bins &= bin < BINS;
  }
  if (!all_in_bins) {
#pragma unroll
    for (const Item item : items) {
      if (bin_of(item) < BINS || item.bucket == NONE) continue;
      store(atomic_add(starts[item.bucket >> shift], 1), item);
    }
  }
  __syncthreads();

  // Each bin gets room in `staged` and in the output. The order of the bins does not matter.
  u32 counts[OWN_BINS], places[OWN_BINS], sum = 0;
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; i++) {
    sum += counts[i] = bins[own(i)];
    places[i] = counts[i] ? atomic_add(starts[first_key + own(i)], counts[i]) : 0;
  }
  u32 start = atomic_add(staged_count, sum);
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; i++) staged_starts[own(i)] = start, start += counts[i];
  __syncthreads();

#pragma unroll
  for (u32 i = 0; i < PER_THREAD; i++) {
    const u32 rank = ranks[i / 2] >> i % 2 * 16 & 0xffff;
    if (bin_of(items[i]) < BINS) staged[staged_starts[bin_of(items[i])] + rank] = items[i];
  }
  // From here on, a bin holds the distance from its items in `staged` to their places.
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; i++) bins[own(i)] = places[i] - staged_starts[own(i)];
  __syncthreads();

#pragma unroll
  for (u32 i = 0; i < PER_THREAD; i++) {
    if (own(i) < staged_count) {
      const Item item = staged[own(i)];
      store(bins[bin_of(item)] + own(i), item);
    }
  }
}

// Runs as one block for each tile of each window. It drops the digits that are zero.
template <class Curve>
ECC_FN void scatter_to_groups(u32 rows, u32 window_count, u32 group_bits, const u32* digits,
                              u32* group_ends, Item* grouped) {
  const u32 terms = PARTS * rows, tiles = (terms + TILE - 1) / TILE;
  const u32 window = blockIdx.x / tiles, first = blockIdx.x % tiles * TILE;
  const auto load = [&](u32 i) {
    const u32 term = first + i, digit = term < terms ? digits[window * terms + term] : NONE;
    return Item{digit == NONE ? NONE : digit & ~NEGATIVE, term | (digit & NEGATIVE)};
  };
  scatter_tile(group_bits, Windows(window_count).first_bucket(window) >> group_bits, group_ends,
               load, [&](u32 place, Item item) { grouped[place] = item; });
}

// The block's tile of the items that are sorted by group.
struct GroupedTile {
  const Item* items;
  u32 length, first_bucket;

  ECC_FN GroupedTile(const Item* grouped, u32 total, u32 group_bits) {
    const u32 first = umin(blockIdx.x * TILE, total);
    items = grouped + first, length = umin(TILE, total - first);
    first_bucket = length ? items[0].bucket >> group_bits << group_bits : 0;
  }

  ECC_FN Item operator()(u32 i) const { return i < length ? items[i] : Item{NONE, NONE}; }
};

template <class Curve>
ECC_FN void count_buckets(u32 groups, u32 group_bits, const u32* group_ends, const Item* grouped,
                          u32* ends) {
  __shared__ u32 bins[BINS];
  const GroupedTile tile(grouped, group_ends[groups - 1], group_bits);
  if (tile.length == 0) return;
  u32 buckets[PER_THREAD];
#pragma unroll
  for (u32 i = 0; i < PER_THREAD; i++) buckets[i] = tile(i * SORT_THREADS + threadIdx.x).bucket;
  in_block(BINS, [&](u32 bin) { bins[bin] = 0; });
  __syncthreads();
#pragma unroll
  for (const u32 bucket : buckets) {
    if (bucket - tile.first_bucket < BINS) {
      atomic_add(bins[bucket - tile.first_bucket], 1);
    } else if (bucket != NONE) {
      atomic_add(ends[bucket], 1);
    }
  }
  __syncthreads();
  in_block(BINS, [&](u32 bin) {
    if (bins[bin]) atomic_add(ends[tile.first_bucket + bin], bins[bin]);
  });
}

// Writes the sorted list. It takes the place of the digits.
template <class Curve>
ECC_FN void scatter_to_buckets(u32 groups, u32 group_bits, const u32* group_ends,
                               const Item* grouped, u32* ends, u32* list) {
  const GroupedTile tile(grouped, group_ends[groups - 1], group_bits);
  if (tile.length == 0) return;
  scatter_tile(0, tile.first_bucket, ends, tile,
               [&](u32 place, Item item) { list[place] = item.entry; });
}

}  // namespace ecc::msm
