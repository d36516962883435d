// The field interface (docs/architecture.md), for variants that keep one residue per thread in
// 32-bit limbs and Montgomery form.
//
// Every element is fully reduced, and plain values must be below p. No branch or address depends
// on a value. Operands and results may alias.
#pragma once
#include "mulmod_variants/modulus.cuh"
#include "mulmod_variants/product.cuh"

namespace ecc {

// A Reduction gives prime(), and reduce(t, top) for a SplitProduct and for 2 N plain limbs: for
// t < p R it returns the low limbs of a value below 2 p that is t / R mod p, and sets its top bit.
template <class Modulus_, class Reduction>
struct Montgomery {
  using Modulus = Modulus_;
  static constexpr int N = Modulus::LIMBS;
  using Plain = Words<N>;

  Words<N> value;

  static ECC_FN Montgomery zero() { return {}; }
  static ECC_FN Montgomery one() { return {Modulus::constants().r}; }

  static ECC_FN Montgomery from_plain(Plain a) {
    return Montgomery{a} * Montgomery{Modulus::constants().r_squared};
  }
  ECC_FN Plain to_plain() const { return reduced(value.template slice<2 * N>(0)).value; }

  ECC_FN bool is_zero() const { return value.is_zero(); }

  friend ECC_FN Montgomery select(bool first, const Montgomery& a, const Montgomery& b) {
    return {select(first, a.value, b.value)};
  }

  ECC_FN Montgomery operator+(const Montgomery& b) const {
    Words<N> sum;
    const u32 top = add(sum, value, b.value);
    return below_p(sum, top);
  }

  ECC_FN Montgomery operator-(const Montgomery& b) const {
    Words<N> difference, p = Reduction::prime();
    const u32 negative = sub(difference, value, b.value);
#pragma unroll
    for (int i = 0; i < N; i++) p[i] &= negative;
    add(difference, difference, p);
    return {difference};
  }

  ECC_FN Montgomery operator*(const Montgomery& b) const {
    return reduced(product(value, b.value));
  }
  ECC_FN Montgomery square() const { return reduced(squared(value)); }

 private:
  template <class Wide>
  static ECC_FN Montgomery reduced(const Wide& t) {
    u32 top;
    const Words<N> low = Reduction::reduce(t, top);
    return below_p(low, top);
  }

  // For low + top R < 2 p.
  static ECC_FN Montgomery below_p(const Words<N>& low, u32 top) {
    Words<N> less;
    const bool negative = Chain<N>::sub(less.limb, low.limb, Reduction::prime().limb, top);
    return {select(negative, low, less)};
  }
};

}  // namespace ecc
