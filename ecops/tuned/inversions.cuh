// Montgomery's trick over one thread's batch elements, in constant time. Threads share nothing, so
// no warp waits at a barrier.
#pragma once
#include "ecops/common/column_major.cuh"
#include "ecops/tuned/points.cuh"
#include "mulmod_variants/common/safegcd.cuh"
#include "mulmod_variants/grid.cuh"

namespace ecc::tuned {

// Calls finish(row, 1 / value(row)) for each of the thread's rows below filled_up(rows). The
// inverse of zero counts as zero.
template <class F, class Value, class Finish>
ECC_FN void batch_invert_in_thread(u32 rows, Columns<F> prefix, Value value, Finish finish) {
  F running = F::one();
  int last = -1;
  for_own_rows(filled_up(rows), [&](u32 row) {
    const F element = value(row);
    prefix.store(row, running);
    running = running * select(element.is_zero(), F::one(), element);
    last = row;
  });
  if (last >= 0) running = invert_safegcd(running);
#pragma unroll 1
  for (int row = last; row >= 0; row -= thread_count()) {
    const F element = value(row), inverse = running * prefix.load(row);
    const bool zero = element.is_zero();
    running = running * select(zero, F::one(), element);
    finish(row, select(zero, F::zero(), inverse));
  }
}

// Computes r = 1 / a, and 0 for a = 0.
template <class F, class Plain>
ECC_FN void inverse(u32 rows, const Plain* a, Plain* r, u32* prefix) {
  batch_invert_in_thread<F>(
      rows, prefix, [&](u32 row) { return F::from_plain(row_or_zero(a, row, rows)); },
      [&](u32 row, const F& inverse) {
        if (in_batch(row, rows)) r[row] = inverse.to_plain();
      });
}

// Converts a batch of Jacobian points to plain affine outputs. Until the inversion, their x and y
// are kept in the output arrays.
template <class Curve>
struct BatchToAffine {
  using F = typename Curve::Field;

  typename F::Plain *x, *y;
  Columns<F> z, prefix;

  ECC_FN void store(u32 row, const Jacobian<Curve>& p) const {
    x[row] = p.x.value, y[row] = p.y.value;
    z.store(row, p.z);
  }

  // All threads of a block call product_of(row, exists) together, also those past the end of the
  // batch, so it may have shuffles and barriers.
  template <class Product>
  ECC_FN void compute(u32 rows, Product product_of) const {
#pragma unroll 1
    for (u32 first = blockIdx.x * blockDim.x; first < rows; first += thread_count()) {
      const u32 row = first + threadIdx.x;
      const Jacobian<Curve> p = product_of(row, row < rows);
      // The barrier makes the compiler compare again. Keeping the first result would take a
      // predicate register from the carries.
      if (optimization_barrier(row) < rows) store(row, p);
    }
    make_affine(rows);
  }

  ECC_FN void make_affine(u32 rows) const {
    batch_invert_in_thread<F>(
        rows, prefix, [&](u32 row) { return in_batch(row, rows) ? z.load(row) : F::zero(); },
        [&](u32 row, const F& inverse) {
          const Affine<Curve> kept{{row_or_zero(x, row, rows)}, {row_or_zero(y, row, rows)}};
          const auto affine = scaled(kept, inverse);
          if (in_batch(row, rows)) affine.to_plain(x[row], y[row]);
        });
  }
};

}  // namespace ecc::tuned
