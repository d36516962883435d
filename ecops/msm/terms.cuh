// The terms of the sum: their points in the field's form, and their scalars as signed integers.
//
// With the endomorphism (x, y) -> (beta x, y), which multiplies by some lambda, k P becomes
// k1 P + k2 (lambda P) with halves of half the length (Gallant, Lambert and Vanstone). The terms
// with lambda P follow those with P.
#pragma once
#include "ecops/affine.cuh"
#include "ecops/msm/cooperation.cuh"
#include "ecops/msm/shortcuts.cuh"
#include "ecops/msm/windows.cuh"
#include "mulmod_variants/common/product.cuh"

namespace ecc::msm {

// constants.py fills these constants. Signed values are in two's complement.
template <int N>
struct Constants {
  Words<N> order, beta;
  // The basis is two short vectors (u, v) with u + v lambda = 0. Vector i goes into (k, 0) about
  // k quotient[i] / 2^(32 N) times.
  Words<N> basis[2][2], quotient[2];
};

}  // namespace ecc::msm

__constant__ ecc::msm::Constants<ECC_MSM_LIMBS> MSM_CONSTANTS;

namespace ecc::msm {

struct SignedScalar {
  Words<(BITS + 31) / 32> magnitude;
  bool negative;
};

// Sets the parts of a scalar k, which must be below the order.
template <int N>
ECC_FN void split(Words<N> k, SignedScalar (&parts)[PARTS]) {
  Words<N> opposite, unused;
  sub(opposite, MSM_CONSTANTS.order, k);
  const bool negated = sub(unused, opposite, k);
  k = select(negated, opposite, k);

  Words<N> values[PARTS] = {k};
  if constexpr (PARTS == 2) {
#pragma unroll
    for (int i = 0; i < 2; i++) {
      const auto scaled = product(k, MSM_CONSTANTS.quotient[i]).merged();
      auto times = scaled.template slice<N>(N);
      add(times, times, {{scaled[N - 1] >> 31}});
#pragma unroll
      for (u32 part = 0; part < PARTS; part++) {
        const auto taken = product(times, MSM_CONSTANTS.basis[i][part]).merged();
        sub(values[part], values[part], taken.template slice<N>(0));
      }
    }
  }
#pragma unroll
  for (u32 part = 0; part < PARTS; part++) {
    const bool negative = values[part][N - 1] >> 31;
    sub(opposite, Words<N>{}, values[part]);
    const auto magnitude = select(negative, opposite, values[part]);
    parts[part] = {magnitude.template slice<(BITS + 31) / 32>(0), negative != negated};
  }
}

// Converts the points to the field's form, with x and y side by side. This is the only step that
// is timed apart. Every buffer has ELEMENT_BYTES for each field element.
template <class Curve, int ELEMENT_BYTES, class Plain>
ECC_FN void convert_points(u32 rows, const Plain* x, const Plain* y, Affine<Curve>* points) {
  static_assert(sizeof(typename Curve::Field) <= ELEMENT_BYTES,
                "an element is too large for msm's buffers: raise the field's size_factor");
  const u32 row = umin(thread_index(), rows - 1);
  const auto point = Affine<Curve>::from_plain(x[row], y[row]);
  if (thread_index() < rows) points[row] = {point.x, canonical(point.y)};
}

template <class Curve>
ECC_FN void apply_endomorphism(u32 rows, const Affine<Curve>* points, Affine<Curve>* images) {
  auto point = points[umin(thread_index(), rows - 1)];
  point.x = point.x * Curve::Field::from_plain(MSM_CONSTANTS.beta);
  if (thread_index() < rows) images[thread_index()] = point;
}

template <class Curve>
struct Points {
  u32 rows;
  const Affine<Curve>*points, *images;

  ECC_FN const Affine<Curve>& of_entry(u32 entry) const {
    const u32 term = entry & ~NEGATIVE;
    return PARTS == 1 || term < rows ? points[term] : images[term - rows];
  }

  // Sets the point that an entry adds to its bucket. Returns whether that is finite.
  ECC_FN bool load(u32 entry, Affine<Curve>& point) const {
    point = of_entry(entry);
    const bool finite = !canonical_is_zero(point.y);
    if (entry & NEGATIVE) negate_canonical(point.y);
    return finite;
  }
};

}  // namespace ecc::msm
