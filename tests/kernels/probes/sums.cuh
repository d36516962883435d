// Each function of sums.cuh on raw values, which may be any below R, and the inverse of a.
#pragma once
#include "mulmod_variants/common/safegcd.cuh"
#include "mulmod_variants/common/sums.cuh"
#include "mulmod_variants/grid.cuh"

template <class F, class Plain>
ECC_FN void probe(ecc::u32 rows, const Plain* a, const Plain* b, Plain* two, Plain* three,
                  Plain* less, Plain* much_less, Plain* half, Plain* cross, Plain* less_square,
                  Plain* plus_square, Plain* less_products, Plain* square_less, Plain* half_again,
                  Plain* inverse) {
  ecc::for_own_rows(rows, [&](ecc::u32 row) {
    const F x{a[row]}, y{b[row]};
    two[row] = sum(x, y).value;
    three[row] = sum(x, y, y).value;
    less[row] = difference(x, y).value;
    much_less[row] = difference(x, y, y, y).value;
    half[row] = halved(x).value;
    cross[row] = product_minus_product(x, x, y, x).to_plain();
    less_square[row] = product_minus_square(x, y, y).to_plain();
    const auto xy = unreduced_product(x, y), yy = unreduced_square(y);
    plus_square[row] = sum(x, yy).value;
    less_products[row] = difference(yy, xy, xy).value;
    square_less[row] = difference(yy, x, x, x).value;
    half_again[row] = three_halves(xy).value;
    inverse[row] = invert_safegcd(x).to_plain();
  });
}

// Brings low + top R below R, with a function for either sign or, if `top` allows, one for a value
// that is not negative.
template <class M, class R, class Plain>
ECC_FN void fold(ecc::Weak<M, R>, const Plain& low, const Plain& top, Plain& any, Plain& positive) {
  constexpr int LIMBS = ecc::Unreduced<M, R>::LIMBS;
  const auto value = join(low, top).template slice<LIMBS>(0);
  any = R::template below_r<true>(value);
  positive = ecc::sign_of(value[LIMBS - 1]) ? any : R::template below_r<false>(value);
}

template <class F, class Plain>
ECC_FN void fold_tops(ecc::u32 rows, const Plain* low, const Plain* top, Plain* any,
                      Plain* positive) {
  ecc::for_own_rows(rows,
                    [&](ecc::u32 row) { fold(F{}, low[row], top[row], any[row], positive[row]); });
}
