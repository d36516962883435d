// The tower's products on the tensor cores. Those in Fq2 are only folded, so that the sums of Fq4
// and Fq12 need no reduction until they are stored.
#pragma once
#include "ecops/pairing/tuned.cuh"
#include "mulmod_variants/tensor/folded.cuh"

namespace ecc {

template <class Modulus>
struct Fq2Products<Tensor<Modulus>> {
  using F = Tensor<Modulus>;
  using Operand = F;
  using Result = Folded<Modulus>;
  static constexpr int N = F::N;
  static_assert(tensor::SPARE_BITS >= 2, "R is above 4 p");

  // The real part is below 4 p^2 + offset R, and the imaginary part below 8 p^2.
  static ECC_CALLED Fq2<Result> multiplied(Fq2<F> a, Fq2<F> b) {
    const auto first = a.real.wide_product(b.real), second = a.imaginary.wide_product(b.imaginary);
    const auto real = Result::of(F::wide_difference(first, second));
    auto cross = product(loose(a.real, a.imaginary), loose(b.real, b.imaginary)).merged();
    ECC_NO_CARRY(sub(cross, cross, first));
    ECC_NO_CARRY(sub(cross, cross, second));
    return {real, Result::of(cross)};
  }

  static ECC_CALLED Fq2<Result> scaled(Fq2<F> a, F b) {
    return {Result::of(a.real.wide_product(b)), Result::of(a.imaginary.wide_product(b))};
  }

  static ECC_CALLED Fq2<Result> squared(Fq2<F> a) {
    Words<N> difference = loose(a.real, F{Words<N>(TENSOR_CONSTANTS.twice_p)});
    ECC_NO_CARRY(sub(difference, difference, a.imaginary.value));
    const auto both = Result::of(a.real.wide_product(a.imaginary));
    return {Result::of(product(loose(a.real, a.imaginary), difference).merged()), both + both};
  }

  static ECC_FN Fq2<Result> times_xi(const Fq2<Result>& a) {
    static_assert(ECC_BN_XI == 9);
    return {a.real.template shifted<3>() + a.real - a.imaginary,
            a.imaginary.template shifted<3>() + a.imaginary + a.real};
  }

 private:
  // Returns a + b, which is below 4 p.
  static ECC_FN Words<N> loose(F a, const F& b) {
    ECC_NO_CARRY(add(a.value, a.value, b.value));
    return a.value;
  }
};

// A folded operand is reduced first.
template <class Modulus>
struct Fq2Products<Folded<Modulus>> : Fq2Products<Tensor<Modulus>> {};

// With cheap additions, three squares in Fq2 cost less than Karatsuba's two products.
struct ThreeSquares {
  template <class Q>
  static ECC_FN typename Q::Product multiply(const Q& a, const Q& b) {
    return Karatsuba<Registers>::multiply_inlined(a, b);
  }

  template <class Q>
  static ECC_FN typename Q::Product square(const Q& a) {
    const auto cross = (a.low + a.high).square(), low = a.low.square(), high = a.high.square();
    return {low + high.times_xi(), cross - low - high};
  }
};

template <class Modulus>
struct tuned::Tower<Tensor<Modulus>, Modulus> {
  using Quartic = Fq4<Tensor<Modulus>, ThreeSquares, true>;
};

}  // namespace ecc
