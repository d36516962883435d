// The parts of the tensor field on raw values.
#pragma once
#include "mulmod_variants/grid.cuh"
#include "mulmod_variants/lanes.cuh"
#include "mulmod_variants/tensor/folded.cuh"

// Reduces low + high 2^(32 KEPT).
template <class F, class Plain>
ECC_FN void reduction(ecc::u32 rows, const Plain* low, const Plain* high, Plain* r) {
  using namespace ecc::tensor;
  ecc::for_own_instance(rows, [&](ecc::u32 row, bool stores) {
    auto t = low[row].template slice<2 * N>(0);
    for (int i = 0; i < N; i++) t[KEPT + i] = high[row][i];
    const Plain result = reduce(t);
    if (stores) r[row] = result;
  });
}

// The operands may be any below 2 p.
template <class F, class Plain>
ECC_FN void products(ecc::u32 rows, const Plain* a, const Plain* b, Plain* product, Plain* square,
                     Plain* less_product, Plain* less_square) {
  ecc::for_own_instance(rows, [&](ecc::u32 row, bool stores) {
    const F x{a[row]}, y{b[row]};
    const F results[] = {x * y, x.square(), product_minus_product(x, x, y, y),
                         product_minus_square(x, y, y)};
    if (!stores) return;
    product[row] = results[0].value, square[row] = results[1].value;
    less_product[row] = results[2].value, less_square[row] = results[3].value;
  });
}

// With t = a + b R, gives t 2^BITS and -t 2^BITS / 2.
template <class F, int BITS, class Plain>
ECC_FN void multiples(ecc::u32 rows, const Plain* a, const Plain* b, Plain* up, Plain* down) {
  using Folded = ecc::Folded<typename F::Modulus>;
  ecc::for_own_instance(rows, [&](ecc::u32 row, bool stores) {
    const auto t = Folded::of(join(a[row], b[row])).template shifted<BITS>();
    const F first = t, second = halved(Folded(F::zero()) - t);
    if (stores) up[row] = first.value, down[row] = second.value;
  });
}

// Threads past the end of the batch do not take part, which is a mistake.
template <class F, class Plain>
ECC_FN void broken_warp(ecc::u32 rows, const Plain* a, const Plain*, Plain* r) {
  ecc::for_own_rows(rows, [&](ecc::u32 row) { r[row] = F{a[row]}.square().value; });
}
