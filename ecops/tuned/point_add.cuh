// Affine sums of any two points, with one inversion for all of a thread's batch elements and no
// branch.
#pragma once
#include "ecops/tuned/inversions.cuh"

namespace ecc::tuned {

template <class Curve, class Plain>
ECC_FN void point_add(u32 rows, const Plain* x1, const Plain* y1, const Plain* x2, const Plain* y2,
                      Plain* x, Plain* y, u32* scratch, u32* prefix) {
  using F = typename Curve::Field;
  using Point = Affine<Curve>;
  const Columns<F> denominators = scratch;
  // Opposite points get the denominator zero.
  for_own_rows(filled_up(rows), [&](u32 row) {
    const auto at = [&](const Plain* column) -> decltype(auto) {
      return row_or_zero(column, row, rows);
    };
    const Plain p = F::Modulus::constants().p, dx = sub_modulo(at(x2), at(x1), p);
    const Plain denominator = select(dx.is_zero(), add_modulo(at(y1), at(y2), p), dx);
    denominators.store(row, F::from_plain(denominator));
  });
  batch_invert_in_thread<F>(
      rows, prefix, [&](u32 row) { return denominators.load(row); },
      [&](u32 row, const F& inverse) {
        const auto at = [&](const Plain* column) -> decltype(auto) {
          return row_or_zero(column, row, rows);
        };
        const Point p = Point::from_plain(at(x1), at(y1)), q = Point::from_plain(at(x2), at(y2));
        const F numerator = select((q.x - p.x).is_zero(), p.tangent_numerator(), q.y - p.y);
        const Point sum =
            select(inverse.is_zero(), Point::infinity(), p.add_along(numerator * inverse, q.x));
        const Point result = select(p.is_infinity(), q, select(q.is_infinity(), p, sum));
        if (in_batch(row, rows)) result.to_plain(x[row], y[row]);
      });
}

}  // namespace ecc::tuned
