// Verifies signatures in variable time. The two products and their sum stay in Jacobian
// coordinates, and the sum's x is compared with r without an inversion.
#pragma once
#include "ecops/protocols/signature_steps.cuh"
#include "ecops/tuned/fixed_base.cuh"
#include "ecops/tuned/variable_base.cuh"

namespace ecc::tuned {

// Adds any two points. Cost: 12 M + 4 S.
template <class Curve>
ECC_FN Jacobian<Curve> sum_vartime(const Jacobian<Curve>& p, const Jacobian<Curve>& q) {
  if (p.z.is_zero()) return q;
  if (q.z.is_zero()) return p;
  const auto second = scaled(Affine<Curve>{q.x, q.y}, p.z);
  const CoZSum<Curve> co_z(scaled(Affine<Curve>{p.x, p.y}, q.z), second.x, second.y);
  if (terms_were_equal(co_z.x, co_z.dx)) return doubled(p);
  return {co_z.x, co_z.y(), p.z * q.z * co_z.dx};
}

// Whether the point is finite and its affine x is `wanted` modulo n. The top bit of n is set, so
// that x can only be `wanted` or wanted + n.
template <class Curve, class Plain>
ECC_FN bool has_x_vartime(const Jacobian<Curve>& point, Plain wanted) {
  using F = typename Curve::Field;
  if (point.z.is_zero()) return false;
  const F zz = point.z.square();
#pragma unroll 1
  while (below_modulus<F>(wanted)) {
    if (difference(F::from_plain(wanted) * zz, point.x).is_zero()) return true;
    if (add(wanted, wanted, GROUP_ORDER)) break;
  }
  return false;
}

// Sets `valid` to 1 or 0. Until then it holds s or its inverse.
template <class Curve, class Scheme, class Plain>
ECC_FN void verify(u32 rows, const Plain* x, const Plain* y, const Plain* e, const Plain* r,
                   const Plain* s, Plain* valid, [[maybe_unused]] u32* prefix,
                   const Affine<Curve>* table) {
  using S = typename Curve::Scalar;
  // A sum of plain values is plain, and so is the Montgomery product of a plain value and an
  // element of S. So only the inverse of s is converted.
  const auto plain = [](const Plain& a) { return S{subtract_if_fits(a, 0, GROUP_ORDER)}; };
  const auto multipliers = [&](u32 row) {
    const S third = Scheme::VERIFIER_INVERTS_S ? S{valid[row]} : plain(s[row]);
    return Scheme::multipliers(plain(e[row]), plain(r[row]), third);
  };
  if constexpr (Scheme::VERIFIER_INVERTS_S) {
    batch_invert_in_thread<S>(
        rows, prefix, [&](u32 row) { return to_scalar<Curve>(s[row]); },
        [&](u32 row, const S& inverse) { valid[row] = inverse.value; });
  }

#pragma unroll 1
  for (u32 first = blockIdx.x * blockDim.x; first < rows; first += thread_count()) {
    // A thread past the end of the batch must still meet the others at their barriers.
    const u32 row = first + threadIdx.x;
    Plain key{}, key_x{}, key_y{};
    if (row < rows && below_modulus<typename Curve::Field>(x[row]) &&
        below_modulus<typename Curve::Field>(y[row])) {
      key = multipliers(row).key.value, key_x = x[row], key_y = y[row];
    }
    const auto of_key =
        point_times<Curve, Indexed>(key, Affine<Curve>::from_plain(key_x, key_y), true);
    if (optimization_barrier(row) >= rows) continue;

    const auto of_base = generator_times<Curve, Gathered>(multipliers(row).base.value, table);
    const S wanted = plain(r[row]) - Scheme::r(plain(e[row]), S::zero());
    valid[row] = {{has_x_vartime(sum_vartime(of_key, of_base), wanted.value) &&
                   !Scheme::forbids(plain(r[row]), plain(s[row])) && valid_scalar<Curve>(r[row]) &&
                   valid_scalar<Curve>(s[row]) && valid_point<Curve>(x[row], y[row])}};
  }
}

}  // namespace ecc::tuned
