// Fq4 = Fq2[s] / (s^2 - xi).
#pragma once
#include "ecops/pairing/fq2.cuh"

namespace ecc {

// A Place stores the temporaries of a product, and this one uses registers. keep<SLOT>(value)
// returns a function that reads the value back.
struct Registers {
  template <int SLOT, class T>
  static ECC_FN auto keep(const T& value) {
    return [value] { return value; };
  }
};

// Karatsuba's method reduces every product in Fq2.
template <class Place>
struct Karatsuba {
  // Cost: 3 M.
  template <class Q>
  static ECC_CALLED Q multiply(const Q& a, const Q& b) {
    return multiply_inlined(a, b);
  }

  template <class Q>
  static ECC_FN typename Q::Product multiply_inlined(const Q& a, const Q& b) {
    const auto x = Place::template keep<0>(a.low + a.high);
    const auto y = Place::template keep<1>(b.low + b.high);
    const auto cross = x() * y();
    const auto low = Place::template keep<2>(a.low * b.low);
    const auto high = Place::template keep<3>(a.high * b.high);
    return {low() + high().times_xi(), cross - low() - high()};
  }

  // Cost: 2 M.
  template <class Q>
  static ECC_CALLED Q square(const Q& a) {
    const auto x = Place::template keep<0>(a.low + a.high);
    const auto y = Place::template keep<1>(a.low + a.high.times_xi());
    const auto cross = x() * y();
    const auto both = Place::template keep<2>(a.low * a.high);
    return {cross - both() - both().times_xi(), twice(both())};
  }
};

// With LOCKSTEP, all of a block's threads that have not returned must do the same work in Fq12.
template <class F, class Method, bool LOCKSTEP = false>
struct Fq4 {
  using Base = F;
  using Product = Fq4<typename Fq2Products<F>::Result, Method, LOCKSTEP>;

  // A pairing's loops outgrow the instruction cache. Warps that wait for each other fetch them
  // once.
  static ECC_FN void keep_in_lockstep() {
    if constexpr (LOCKSTEP) __syncthreads();
  }

  // The element is low + high s.
  Fq2<F> low, high;

  // Converts to and from a Product.
  template <class Other>
  ECC_FN operator Fq4<Other, Method, LOCKSTEP>() const {
    return {low, high};
  }

  ECC_FN Fq4 operator+(const Fq4& b) const { return {low + b.low, high + b.high}; }
  ECC_FN Fq4 operator-(const Fq4& b) const { return {low - b.low, high - b.high}; }
  ECC_FN Product operator*(const Fq4& b) const { return Method::multiply(*this, b); }
  ECC_FN Product operator*(const Fq2<F>& b) const { return {low * b, high * b}; }
  ECC_FN Product square() const { return Method::square(*this); }
  ECC_FN Fq4 conjugate() const { return {low, -high}; }
  ECC_FN Fq4 half() const { return {low.half(), high.half()}; }
  ECC_FN Fq4 times_s() const { return {high.times_xi(), low}; }

  ECC_FN Fq4 inverse() const {
    return conjugate() * Fq2<F>::inverted(low.square() - high.square().times_xi());
  }
};

}  // namespace ecc
