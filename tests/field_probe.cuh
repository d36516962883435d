// Reaches the parts of the field interface that a chain of multiplications does not.
#pragma once
#include "mulmod_variants/lanes.cuh"

template <class F, class Plain>
ECC_FN void probe(ecc::u32 rows, const Plain* a, const Plain* b, Plain* out) {
  ecc::for_own_instance(rows, [&](ecc::u32 row, bool stores) {
    const F x = F::from_plain(a[row]), y = F::from_plain(b[row]), sum = x + y;
    F many = sum;
#pragma unroll 1
    for (int i = 0; i < 24; i++) many = many + many - y;
    const F one_if_zero = select(sum.is_zero(), F::one(), F::zero());
    const F results[] = {sum + sum, F::zero() - sum, sum * (x - y), sum.square(),
                         many,      one_if_zero};
    F chosen = results[0];
    for (ecc::u32 i = 1; i < 6; i++) chosen = select(row % 6 == i, results[i], chosen);
    const Plain plain = chosen.to_plain();
    if (stores) out[row] = plain;
  });
}
