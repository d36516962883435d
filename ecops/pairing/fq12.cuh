// Fq12 = Fq4[w] / (w^3 - s). An element has 96 words and lives in local memory, so the functions
// change it in place. Costs are in products of Fq2.
#pragma once
#include "ecops/pairing/fq4.cuh"

namespace ecc {

// A line of the Miller loop, evaluated at the point of G1, is ends + middle w.
template <class Q>
struct Line {
  Q ends;
  Fq2<typename Q::Base> middle;
};

template <class Q>
struct Fq12 {
  using F = typename Q::Base;
  using Product = typename Q::Product;

  Q c[3];

  static ECC_FN Fq12 one() { return {{{Fq2<F>::one(), {}}, {}, {}}}; }

  // Returns the coefficient of w^k.
  ECC_FN Fq2<F>& coefficient(int k) { return k < 3 ? c[k].low : c[k - 3].high; }

  // Multiplies by Karatsuba's method. The operand may be this element. Cost: 18 M.
  ECC_CALLED void multiply(const Fq12& b) {
    Q::keep_in_lockstep();
    Product diagonal[3], cross[3];
#pragma unroll 1
    for (int i = 0; i < 3; i++) diagonal[i] = c[i] * b.c[i];
#pragma unroll 1
    for (int i = 0; i < 3; i++) {
      const int j = (i + 1) % 3;
      cross[i] = (c[i] + c[j]) * (b.c[i] + b.c[j]) - diagonal[i] - diagonal[j];
    }
    c[0] = diagonal[0] + cross[1].times_s();
    c[1] = cross[0] + diagonal[2].times_s();
    c[2] = cross[2] + diagonal[1];
  }

  // Multiplies by a line. Cost: 13 M.
  ECC_CALLED void multiply(const Line<Q>& line) {
    Q::keep_in_lockstep();
    const Product first = c[0] * line.ends, second = c[1] * line.middle;
    c[1] = (c[0] + c[1]) * Q{line.ends.low + line.middle, line.ends.high} - first - second;
    c[0] = first + (c[2] * line.middle).times_s();
    c[2] = c[2] * line.ends + second;
  }

  // Squares by SQR3 of Chung and Hasan, "Asymmetric squaring formulae". Cost: 11 M.
  ECC_CALLED void square() {
    Q::keep_in_lockstep();
    const Q ends = c[0] + c[2];
    const Product at_one = (ends + c[1]).square();
    const Product even = (at_one + (ends - c[1]).square()).half(), third = twice(c[1] * c[2]);
    const Product lowest = c[0].square(), highest = c[2].square();
    c[0] = lowest + third.times_s();
    c[1] = at_one - even - third + highest.times_s();
    c[2] = even - lowest - highest;
  }

  // Squares an element whose order divides p^4 - p^2 + 1 (Granger and Scott, "Faster squaring in
  // the cyclotomic subgroup of sixth degree extensions"). Cost: 6 M.
  ECC_CALLED void square_cyclotomic() {
    Q::keep_in_lockstep();
    // These give 3 a - 2 b and 3 a + 2 b.
    const auto less = [](const auto& a, const Fq2<F>& b) { return twice(a - b) + a; };
    const auto more = [](const auto& a, const Fq2<F>& b) { return twice(a + b) + a; };
    const Product first = c[0].square();
    c[0] = {less(first.low, c[0].low), more(first.high, c[0].high)};
    const Product second = c[1].square(), third = c[2].square().times_s();
    c[1] = {more(third.low, c[1].low), less(third.high, c[1].high)};
    c[2] = {less(second.low, c[2].low), more(second.high, c[2].high)};
  }

  // Raises to the power p^6, which inverts an element of the cyclotomic subgroup.
  ECC_CALLED void conjugate() {
#pragma unroll 1
    for (int k = 1; k < 6; k += 2) coefficient(k) = -coefficient(k);
  }

  // Raises to the power p. Cost: 5 M.
  ECC_CALLED void frobenius() {
    c[0].low = c[0].low.conjugate();
#pragma unroll 1
    for (int k = 1; k < 6; k++) {
      coefficient(k) = coefficient(k).conjugate() * Fq2<F>::constant(FROBENIUS[k]);
    }
  }

  // Zero stays zero.
  ECC_CALLED void invert() {
    const Q first = c[0].square() - (c[1] * c[2]).times_s();
    const Q second = c[2].square().times_s() - c[0] * c[1], third = c[1].square() - c[0] * c[2];
    const Q norm_inverse = Q(c[0] * first + (c[2] * second + c[1] * third).times_s()).inverse();
    c[0] = first * norm_inverse, c[1] = second * norm_inverse, c[2] = third * norm_inverse;
  }

  ECC_FN bool is_one() {
    bool all = (c[0].low - Fq2<F>::one()).is_zero();
#pragma unroll 1
    for (int k = 1; k < 6; k++) all &= coefficient(k).is_zero();
    return all;
  }
};

}  // namespace ecc
