// gECC's batch point multiplications (section 3.4, Algorithm 3): double-and-add from the lowest
// bit, in affine coordinates, with one round of Montgomery's trick per bit. Blocks share nothing,
// so all rounds are one kernel. Scalars are below the group's order n, and bases are finite.
#pragma once
#include "ecops/doublings.cuh"
#include "ecops/gecc.cuh"

namespace ecc::gecc {

// A point per row, with the coordinates apart so that a step reads only the one that it needs.
template <class Curve>
struct Points {
  Columns<typename Curve::Field> x, y;

  ECC_FN Affine<Curve> load(u32 row) const { return {x.load(row), y.load(row)}; }

  ECC_FN void store(u32 row, const Affine<Curve>& p) const {
    x.store(row, p.x);
    y.store(row, p.y);
  }
};

// Before round j, a row's sum is (k mod 2^j) P, and the round adds power = 2^j P if bit j is set.
// A clear bit does the same work and drops the result.
//
// The two are never equal, since k mod 2^j < 2^j < n. They are opposite only if
// (k mod 2^j) + 2^j = n, and then bit j is clear, since k < n. So the chord's denominator is zero
// only where the result is dropped or the sum is still at infinity, and any other value will do.
template <class Curve>
struct Sums {
  using F = typename Curve::Field;
  using Plain = typename F::Plain;

  Columns<Plain> scalars;
  Points<Curve> points;

  ECC_FN void start(u32 row, Plain k) const {
    scalars.store(row, k);
    points.store(row, Affine<Curve>::infinity());
  }

  static ECC_FN F denominator(const F& sum_x, const F& power_x) { return nonzero(power_x - sum_x); }

  ECC_FN bool bit(u32 row, u32 j) const { return scalars.word(row, j / 32) >> (j % 32) & 1; }

  // `inverse` is that of denominator(sum.x, power.x).
  static ECC_FN Affine<Curve> next(bool bit, const Affine<Curve>& sum, const Affine<Curve>& power,
                                   const F& inverse) {
    const auto added = power.add_along((power.y - sum.y) * inverse, sum.x);
    return select(bit, select(sum.is_infinity(), power, added), sum);
  }
};

// k G. Per row and bit: 5 M + 1 S.
template <class Curve, class Plain>
ECC_FN void fixed_base(u32 rows, const Plain* k, Plain* x, Plain* y, u32* scalars, u32* sum_x,
                       u32* sum_y, u32* prefix, const Affine<Curve>* doublings) {
  const Sums<Curve> sums{scalars, {sum_x, sum_y}};
  for_own_rows(rows, [&](u32 row) { sums.start(row, k[row]); });
#pragma unroll 1
  for (int j = 0; j < Curve::ORDER_BITS; j++) {
    const Affine<Curve> power = doublings[j];
    montgomery_trick_vartime<typename Curve::Field>(
        rows, prefix, [&](u32 row) { return sums.denominator(sums.points.x.load(row), power.x); },
        [&](u32 row, auto invert) {
          const bool bit = sums.bit(row, j);
          const auto sum = sums.points.load(row);
          const auto inverse = invert(sums.denominator(sum.x, power.x));
          sums.points.store(row, sums.next(bit, sum, power, inverse));
        });
  }
  for_own_rows(rows, [&](u32 row) { sums.points.load(row).to_plain(x[row], y[row]); });
}

// k P. The addition and the doubling are fused: their denominators share one stored product, and
// one multiplication recomputes the product that was left out. Per row and bit: 11 M + 3 S.
template <class Curve, class Plain>
ECC_FN void variable_base(u32 rows, const Plain* k, const Plain* x1, const Plain* y1, Plain* x,
                          Plain* y, u32* scalars, u32* sum_x, u32* sum_y, u32* power_x,
                          u32* power_y, u32* prefix) {
  using F = typename Curve::Field;
  const Sums<Curve> sums{scalars, {sum_x, sum_y}};
  const Points<Curve> powers{power_x, power_y};
  for_own_rows(rows, [&](u32 row) {
    sums.start(row, k[row]);
    powers.store(row, Affine<Curve>::from_plain(x1[row], y1[row]));
  });
#pragma unroll 1
  for (int j = 0; j < Curve::ORDER_BITS; j++) {
    montgomery_trick_vartime<F>(
        rows, prefix,
        [&](u32 row) {
          const auto power = powers.load(row);
          return twice(power.y) * sums.denominator(sums.points.x.load(row), power.x);
        },
        [&](u32 row, auto invert) {
          const bool bit = sums.bit(row, j);
          const auto sum = sums.points.load(row), power = powers.load(row);
          const F chord = sums.denominator(sum.x, power.x), tangent = twice(power.y);
          const F both = invert(tangent * chord);
          const F chord_inverse = both * tangent, tangent_inverse = both * chord;
          sums.points.store(row, sums.next(bit, sum, power, chord_inverse));
          powers.store(row, power.add_along(power.tangent_numerator() * tangent_inverse, power.x));
        });
  }
  for_own_rows(rows, [&](u32 row) { sums.points.load(row).to_plain(x[row], y[row]); });
}

}  // namespace ecc::gecc
