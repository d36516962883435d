// Cheaper tests and negation for the fields whose elements are integers below 2 p, which save a
// twentieth of a bucket's addition. Any other field gets the same from its interface.
#pragma once
#include "mulmod_variants/modulus.cuh"

namespace ecc {

template <class Modulus, class Product>
struct Tensor;
template <class Modulus, class Product>
struct TunedSpareBits;

namespace msm {

template <class F>
constexpr bool IS_BELOW_TWICE_P = false;
template <class Modulus, class Product>
constexpr bool IS_BELOW_TWICE_P<Tensor<Modulus, Product>> = true;
template <class Modulus, class Product>
constexpr bool IS_BELOW_TWICE_P<TunedSpareBits<Modulus, Product>> = true;

// This is true for zero, and for about one other element in 2^31.
template <class F>
ECC_FN bool may_be_zero(const F& a) {
  if constexpr (IS_BELOW_TWICE_P<F>) {
    return a.value[0] == 0 || a.value[0] == F::Modulus::constants().p[0];
  } else {
    return a.is_zero();
  }
}

// Returns the same element, in the form that the next two functions require.
template <class F>
ECC_FN F canonical(F a) {
  if constexpr (IS_BELOW_TWICE_P<F>) {
    a.value = subtract_if_fits(a.value, 0, F::Modulus::constants().p);
  }
  return a;
}

template <class F>
ECC_FN bool canonical_is_zero(const F& a) {
  if constexpr (IS_BELOW_TWICE_P<F>) {
    return a.value.is_zero();
  } else {
    return a.is_zero();
  }
}

template <class F>
ECC_FN void negate_canonical(F& a) {
  if constexpr (IS_BELOW_TWICE_P<F>) {
    ECC_NO_CARRY(sub(a.value, F::Modulus::constants().p, a.value));
  } else {
    a = F::zero() - a;
  }
}

}  // namespace msm
}  // namespace ecc
