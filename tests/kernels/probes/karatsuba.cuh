// Karatsuba's product on raw values, with no reduction.
#pragma once
#include "mulmod_variants/common/karatsuba.cuh"
#include "mulmod_variants/grid.cuh"

template <class F, class Plain>
ECC_FN void wide_product(ecc::u32 rows, const Plain* a, const Plain* b, Plain* low, Plain* high) {
  ecc::for_own_rows(rows, [&](ecc::u32 row) {
    const auto whole = ecc::KaratsubaProduct::of(a[row], b[row]);
    low[row] = whole.template slice<F::N>(0), high[row] = whole.template slice<F::N>(F::N);
  });
}
