// Batch signing, verification and key agreement, in stages over a variant's batch operations.
//
// An Engine is made from the buffers that remain, and gives fixed_base, variable_base, point_add
// and inverse modulo n on arrays of plain values. Their outputs may replace their inputs, and a
// thread has the same rows in each, so the stages need no barrier between them. A row that is not
// valid goes through them with harmless values, because one zero would spoil a batch inversion.
#pragma once
#include "ecops/schemes.cuh"
#include "ecops/validation.cuh"
#include "mulmod_variants/grid.cuh"

namespace ecc {

template <class Curve, class Plain>
ECC_FN void copy_or_generator(bool valid, const Plain& x, const Plain& y, Plain& to_x,
                              Plain& to_y) {
  to_x = select(valid, x, Curve::generator(0));
  to_y = select(valid, y, Curve::generator(1));
}

// r and s are refused() where the standard forbids the key or the nonce.
template <class Curve, template <class> class Engine, class Scheme, class Plain, class... Buffers>
ECC_FN void sign(u32 rows, const Plain* d, const Plain* e, const Plain* k, Plain* r, Plain* s,
                 Buffers... buffers) {
  using S = typename Curve::Scalar;
  const Engine<Curve> engine(buffers...);
  const auto scalar = [](const Plain& a) { return to_scalar<Curve>(a); };

  for_own_rows(rows,
               [&](u32 row) { r[row] = select(valid_scalar<Curve>(k[row]), k[row], Plain{}); });
  engine.fixed_base(rows, r, r, s);
  for_own_rows(rows, [&](u32 row) {
    s[row] = Scheme::denominator(scalar(d[row]), scalar(k[row])).to_plain();
  });
  // A denominator of zero inverts to zero, and so gives s = 0.
  engine.inverse(rows, s, s);
  for_own_rows(rows, [&](u32 row) {
    const S digest = scalar(e[row]), nonce = scalar(k[row]);
    const S own_r = Scheme::r(digest, scalar(r[row]));
    const S own_s = Scheme::numerator(scalar(d[row]), digest, nonce, own_r) * S::from_plain(s[row]);
    const bool allowed = valid_scalar<Curve>(d[row]) && valid_scalar<Curve>(k[row]) &&
                         !own_r.is_zero() && !own_s.is_zero() && !Scheme::forbids(own_r, nonce);
    r[row] = select(allowed, own_r.to_plain(), refused<Plain>());
    s[row] = select(allowed, own_s.to_plain(), refused<Plain>());
  });
}

// valid is 1 or 0.
template <class Curve, template <class> class Engine, class Scheme, class Plain, class... Buffers>
ECC_FN void verify(u32 rows, const Plain* x, const Plain* y, const Plain* e, const Plain* r,
                   const Plain* s, Plain* valid, u32* first, u32* second, u32* third, u32* fourth,
                   Buffers... buffers) {
  const Engine<Curve> engine(buffers...);
  const auto scalar = [](const Plain& a) { return to_scalar<Curve>(a); };
  // The multipliers, and then the generator's multiple; the key, and then the sum.
  Plain *base = reinterpret_cast<Plain*>(first), *key = reinterpret_cast<Plain*>(second);
  Plain *sum_x = reinterpret_cast<Plain*>(third), *sum_y = reinterpret_cast<Plain*>(fourth);

  for_own_rows(rows, [&](u32 row) {
    const bool sound = valid_point<Curve>(x[row], y[row]) && valid_scalar<Curve>(r[row]) &&
                       valid_scalar<Curve>(s[row]) &&
                       !Scheme::forbids(scalar(r[row]), scalar(s[row]));
    valid[row] = {{sound}};
    base[row] = select(sound, s[row], Plain{});
    copy_or_generator<Curve>(sound, x[row], y[row], sum_x[row], sum_y[row]);
  });
  if constexpr (Scheme::VERIFIER_INVERTS_S) engine.inverse(rows, base, base);
  for_own_rows(rows, [&](u32 row) {
    const auto both = Scheme::multipliers(scalar(e[row]), scalar(r[row]), scalar(base[row]));
    base[row] = both.base.to_plain();
    key[row] = both.key.to_plain();
  });
  engine.variable_base(rows, key, sum_x, sum_y, sum_x, sum_y);
  engine.fixed_base(rows, base, base, key);
  engine.point_add(rows, base, key, sum_x, sum_y, sum_x, sum_y);
  for_own_rows(rows, [&](u32 row) {
    const auto difference = Scheme::r(scalar(e[row]), scalar(sum_x[row])) - scalar(r[row]);
    const bool infinite = sum_y[row].is_zero();
    valid[row] = {{valid[row][0] && !infinite && difference.is_zero()}};
  });
}

// z is the x of d (x, y), or refused() for a key that is not valid.
template <class Curve, template <class> class Engine, class Plain, class... Buffers>
ECC_FN void ecdh(u32 rows, const Plain* d, const Plain* x, const Plain* y, Plain* z, u32* first,
                 u32* second, Buffers... buffers) {
  const Engine<Curve> engine(buffers...);
  Plain *key = reinterpret_cast<Plain*>(first), *shared_y = reinterpret_cast<Plain*>(second);

  for_own_rows(rows, [&](u32 row) {
    const bool sound = valid_scalar<Curve>(d[row]) && valid_point<Curve>(x[row], y[row]);
    key[row] = select(sound, d[row], Plain{});
    copy_or_generator<Curve>(sound, x[row], y[row], z[row], shared_y[row]);
  });
  engine.variable_base(rows, key, z, shared_y, z, shared_y);
  // Only a key of zero gives infinity.
  for_own_rows(rows, [&](u32 row) {
    if (shared_y[row].is_zero()) z[row] = refused<Plain>();
  });
}

}  // namespace ecc
