// Computes k G from a table with every window's odd multiples: one addition for a window, and no
// doubling.
#pragma once
#include "ecops/common/prefetch.cuh"
#include "ecops/tuned/constants.cuh"
#include "ecops/tuned/digits.cuh"
#include "ecops/tuned/inversions.cuh"
#include "ecops/tuned/progression.cuh"

namespace ecc::tuned {

// The lanes of a warp load the whole window between them, and each takes its entry by shuffles.
// So no address depends on the scalar. The table has 256 KiB.
struct Shuffled {
  static constexpr int WIDTH = 8;
  static constexpr bool VARTIME = false;

  template <class Curve>
  static ECC_FN void store(Affine<Curve>* table, u32 index, const Affine<Curve>& entry) {
    Piece pieces[PIECES<Curve>];
    memcpy(pieces, &entry, sizeof entry);
    for (u32 i = 0; i < PIECES<Curve>; i++) {
      reinterpret_cast<Piece*>(table)[place<Curve>(index, i)] = pieces[i];
    }
  }

  template <class Curve>
  static ECC_FN Affine<Curve> entry(const Affine<Curve>* window, u32 index) {
    Affine<Curve> chosen{};
#pragma unroll
    for (u32 group = 0; group < (1 << (WIDTH - 1)) / 32; group++) {
      Piece pieces[PIECES<Curve>];
#pragma unroll
      for (u32 i = 0; i < PIECES<Curve>; i++) {
        const u32 lane_place = place<Curve>(32 * group, i) + threadIdx.x % 32;
        pieces[i] = reinterpret_cast<const Piece*>(window)[lane_place];
#pragma unroll
        for (u32& word : pieces[i].limb) word = __shfl_sync(FULL_WARP, word, index);
      }
      Affine<Curve> held;
      memcpy(&held, pieces, sizeof held);
      take_if_equal(group, index / 32, held, chosen);
    }
    return chosen;
  }

 private:
  // The same piece of 32 neighbouring entries is stored side by side, so that a warp's load fills
  // its cache lines.
  using Piece = Words<4>;
  template <class Curve>
  static constexpr u32 PIECES = sizeof(Affine<Curve>) / sizeof(Piece);

  template <class Curve>
  static ECC_FN u32 place(u32 index, u32 piece) {
    static_assert(sizeof(Affine<Curve>) % sizeof(Piece) == 0);
    return (index / 32 * PIECES<Curve> + piece) * 32 + index % 32;
  }
};

// Each thread reads just its entry, so the address depends on the scalar (variable time). At 16
// bits the table has 32 MiB, most of which stays in L2.
template <int WIDTH_>
struct GatheredBy {
  static constexpr int WIDTH = WIDTH_;
  static constexpr bool VARTIME = true;

  template <class Curve>
  static ECC_FN Affine<Curve> entry(const Affine<Curve>* window, u32 index) {
    return window[index];
  }
};
using Gathered = GatheredBy<16>;

// Builds the table, in which entry j of window i is (2 j + 1) 2^(WIDTH i) G. It needs a thread for
// each entry at most.
template <class Curve, class Lookup>
ECC_FN void build_windows(Affine<Curve>* table) {
  using Layout = Digits<Curve::ORDER_BITS, Lookup::WIDTH>;
  constexpr u32 ENTRIES = Layout::ENTRIES, RUN = ENTRIES < 1024 ? ENTRIES : 1024, CHUNK = 16;
  const u32 first = thread_index() * RUN;
  if (thread_index() >= Layout::COUNT * (ENTRIES / RUN)) return;

  const auto affine = [](const Jacobian<Curve>& p) {
    return scaled(Affine<Curve>{p.x, p.y}, invert_safegcd(p.z));
  };
  auto power = Jacobian<Curve>::from_affine(Affine<Curve>::generator());
#pragma unroll 1
  for (u32 i = 0; i < first / ENTRIES * Lookup::WIDTH; i++) power = doubled(power);
  const auto step = affine(doubled(power));

  // Adding 2^i times the step, for the set bits i, leads from the window's first entry to the
  // thread's first entry.
  auto stride = Jacobian<Curve>::from_affine(step);
#pragma unroll 1
  for (u32 rest = first % ENTRIES; rest > 0; rest /= 2, stride = doubled(stride)) {
    if (rest % 2) power = plus(power, affine(stride));
  }
#pragma unroll 1
  for (u32 at = first; at < first + RUN; at += CHUNK) {
    Affine<Curve> chunk[CHUNK];
    progression<CHUNK, true>({power.x, power.y}, scaled(step, power.z), power.z, chunk);
#pragma unroll 1
    for (u32 i = 0; i < CHUNK; i++) {
      if constexpr (std::is_base_of_v<Shuffled, Lookup>) {
        Lookup::store(table, at + i, chunk[i]);
      } else {
        table[at + i] = chunk[i];
      }
    }
    power = plus(Jacobian<Curve>::from_affine(chunk[CHUNK - 1]), step);
  }
}

// Returns k G. All lanes of a warp must call this together. digits.cuh shows that only the last
// addition can be exceptional.
template <class Curve, class Lookup, class Plain>
ECC_FN Jacobian<Curve> generator_times(const Plain& k, const Affine<Curve>* table) {
  using Layout = Digits<Curve::ORDER_BITS, Lookup::WIDTH>;
  static_assert(Layout::COUNT >= 2);
  auto digits = Layout::modulo(k, GROUP_ORDER);
  Digit digit{};
  const auto term = [&](int window) {
    return negated_if(digit.negative, Lookup::entry(table + window * Layout::ENTRIES, digit.index));
  };
  const auto next_term = [&](int window) { return digit = digits.next(), term(window); };

  const auto top = next_term(Layout::COUNT - 1);
  auto total = Xyzz<Curve>::of_sum(top, next_term(Layout::COUNT - 2));
#pragma unroll 1
  for (int window = Layout::COUNT - 3; window >= 0; window--) {
    const auto addend = next_term(window);
    if constexpr (Lookup::VARTIME) {
      // This raises the peak of fixed-base by up to 4%, mostly through ptxas's schedule: with this
      // branch it loads an entry's x and y together. A prefetch before the loads gains nothing.
      if (window) prefetch(table[(window - 1) * Layout::ENTRIES + Layout{digits}.next().index]);
    }
    total = total.plus(addend);
  }

  const bool equal = terms_were_equal(total.xy.x, total.zz);
  const auto product = total.jacobian();
  if constexpr (Lookup::VARTIME) {
    if (!equal) return product;
  }
  return fix_exceptional_sum(product, term(0), equal, false);
}

template <class Curve, class Lookup, class Plain>
ECC_FN void fixed_base(u32 rows, const Plain* k, Plain* x, Plain* y, u32* z, u32* prefix,
                       const Affine<Curve>* table) {
  if constexpr (std::is_same_v<Shuffled, Lookup>) {
    // A small batch would otherwise wait for device memory several times in each window.
    using Layout = Digits<Curve::ORDER_BITS, Lookup::WIDTH>;
    for_own_rows(Layout::COUNT * Layout::ENTRIES, [&](u32 entry) { prefetch(table[entry]); });
  }
  const BatchToAffine<Curve> products{x, y, z, prefix};
  products.compute(rows, [&](u32 row, bool exists) {
    return generator_times<Curve, Lookup>(exists ? k[row] : Plain{}, table);
  });
}

}  // namespace ecc::tuned
