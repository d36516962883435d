// The field interface on the reduction of reduction.cuh. Elements are plain values below 2 p. No
// branch or address depends on a value. All threads of a warp must call each product together.
#pragma once
#include "mulmod_variants/common/diagonals.cuh"
#include "mulmod_variants/common/sums.cuh"
#include "mulmod_variants/tensor/reduction.cuh"

namespace ecc {

template <class Modulus_, class Product = DiagonalProduct>
struct Tensor {
  using Modulus = Modulus_;
  using F = Tensor;
  static constexpr int N = Modulus::LIMBS;
  using Plain = Words<N>;
  using Wide = Words<2 * N>;

  Words<N> value;

  static ECC_FN F zero() { return {}; }
  static ECC_FN F one() { return {{{1}}}; }
  static ECC_FN F from_plain(Plain a) {
    ECC_CHECK(bounds::below(a, TENSOR_CONSTANTS.p), "a plain value is below p");
    return {a};
  }
  // Takes any N limbs, such as an input that has not been validated.
  static ECC_FN F from_unreduced(Plain a) { return {tensor::reduce(a.template slice<2 * N>(0))}; }
  ECC_FN Plain to_plain() const {
    ECC_CHECK(in_range(), "the operand is below 2 p");
    return subtract_if_fits(value, 0, Plain(TENSOR_CONSTANTS.p));
  }
  ECC_FN bool is_zero() const { return to_plain().is_zero(); }

  friend ECC_FN F select(bool first, const F& a, const F& b) {
    return {select(first, a.value, b.value)};
  }

  ECC_FN F operator+(const F& b) const { return {add_modulo(value, b.value, twice_p())}; }
  ECC_FN F operator-(const F& b) const { return {sub_modulo(value, b.value, twice_p())}; }
  ECC_FN F operator*(const F& b) const { return {tensor::reduce(wide_product(b))}; }
  ECC_FN F square() const { return {tensor::reduce(wide_square())}; }

  // These are the functions of sums.cuh, with one reduction.
  friend ECC_FN F product_minus_product(const F& a, const F& b, const F& c, const F& d) {
    return reduced_difference(a.wide_product(b), c.wide_product(d));
  }
  friend ECC_FN F product_minus_square(const F& a, const F& b, const F& c) {
    return reduced_difference(a.wide_product(b), c.wide_square());
  }

  ECC_FN bool in_range() const { return bounds::below(value, twice_p()); }

  ECC_FN Wide wide_product(const F& b) const {
    ECC_CHECK(in_range() && b.in_range(), "both operands are below 2 p");
    if constexpr (tensor::SPARE_BITS < 2) return product(value, b.value).merged();
    return Product::of(value, b.value);
  }

  ECC_FN Wide wide_square() const {
    ECC_CHECK(in_range(), "the operand is below 2 p");
    return diagonal_square(value);
  }

  // Returns first - second + offset 2^(32 KEPT), for two products below 4 p^2. With two spare bits
  // that is below R^2 / 2, and with 18 it is below 10 p^2.
  static ECC_FN Wide wide_difference(Wide first, const Wide& second) {
    u32* high = first.limb + tensor::KEPT;
    const Plain offset = TENSOR_CONSTANTS.offset;
    ECC_NO_CARRY(Chain<N>::add(high, high, offset.limb));
    ECC_NO_CARRY(sub(first, first, second));
    return first;
  }

 private:
  static ECC_FN Plain twice_p() { return TENSOR_CONSTANTS.twice_p; }

  static ECC_FN F reduced_difference(const Wide& first, const Wide& second) {
    if constexpr (tensor::SPARE_BITS < 2) {
      return F{tensor::reduce(first)} - F{tensor::reduce(second)};
    } else {
      return {tensor::reduce(wide_difference(first, second))};
    }
  }
};

}  // namespace ecc
