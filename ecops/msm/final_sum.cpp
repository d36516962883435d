// The last step of a multi-scalar multiplication: Horner's rule over one point for each byte, and
// the conversion to affine coordinates. It is one chain of dependent products, which a CPU runs
// ten times as fast as a GPU.
#include <array>
#include <cstdint>
#include <cstring>

#define ECC_FN inline
#include "xyzz.cuh"

namespace {

using ecc::msm::Xyzz;
using u64 = std::uint64_t;
using Wide = unsigned __int128;

// A residue in Montgomery form, modulo a prime below R / 2. R is 2^(64 N).
template <int N>
struct Residue {
  using Number = std::array<u64, N>;
  // These have the layout of the start of an ecc::ModulusConstants<2 N>.
  static inline struct {
    Number p, r, r_squared, minus_inverse;
  } modulus;

  Number value;

  static Residue zero() { return {}; }
  bool is_zero() const { return value == Number{}; }

  Residue operator+(const Residue& b) const { return reduced(sum(value, b.value, ~u64{0})); }

  Residue operator-(const Residue& b) const {
    Number rest;
    const u64 negative = subtract(rest, value, b.value);
    return {sum(rest, modulus.p, negative)};
  }

  Residue operator*(const Residue& b) const {
    Number t{};
#pragma GCC unroll 8
    for (int i = 0; i < N; i++) {
      Wide product = Wide{value[0]} * b.value[i] + t[0];
      const u64 m = u64(product) * modulus.minus_inverse[0];
      Wide column = Wide{m} * modulus.p[0] + u64(product);
#pragma GCC unroll 8
      for (int j = 1; j < N; j++) {
        product = Wide{value[j]} * b.value[i] + t[j] + u64(product >> 64);
        column = Wide{m} * modulus.p[j] + u64(product) + u64(column >> 64);
        t[j - 1] = u64(column);
      }
      t[N - 1] = u64(column >> 64) + u64(product >> 64);
    }
    return reduced(t);
  }

  Residue square() const { return *this * *this; }

  friend Residue product_minus_product(Residue a, Residue b, Residue c, Residue d) {
    return a * b - c * d;
  }

  // Returns the plain value of 1 / a, and zero for zero.
  Residue plain_inverse() const {
    Number exponent;
    subtract(exponent, modulus.p, {2});
    Residue power{modulus.r};
    for (int bit = 64 * N - 1; bit >= 0; bit--) {
      power = power.square();
      if (exponent[bit / 64] >> bit % 64 & 1) power = power * *this;
    }
    return power * Residue{{1}};
  }

 private:
  // Returns a + (b & mask) modulo R.
  static Number sum(Number a, const Number& b, u64 mask) {
    Wide column = 0;
#pragma GCC unroll 8
    for (int i = 0; i < N; i++) a[i] = u64(column = (column >> 64) + a[i] + (b[i] & mask));
    return a;
  }

  // Returns all ones if a < b, and else 0.
  static u64 subtract(Number& difference, const Number& a, const Number& b) {
    Wide column = 0;
#pragma GCC unroll 8
    for (int i = 0; i < N; i++) difference[i] = u64(column = Wide{a[i]} - b[i] - (column >> 127));
    return u64(column >> 64);
  }

  // Requires a < 2 p.
  static Residue reduced(const Number& a) {
    Number less;
    return {subtract(less, a, modulus.p) ? a : less};
  }
};

template <class F>
Xyzz<F> plus(Xyzz<F> p, const Xyzz<F>& q) {
  if (p.is_infinity() || q.is_infinity()) return p.is_infinity() ? q : p;
  const auto slope = p.scale_for(q);
  return slope.run.is_zero() && slope.rise.is_zero() ? p.doubled() : p.plus_along(slope);
}

template <int N>
void final_sum_on(void* const* arrays, const void* modulus) {
  using F = Residue<N>;
  std::memcpy(&F::modulus, modulus, sizeof F::modulus);
  const auto* byte_sums = static_cast<const Xyzz<F>*>(arrays[0]);
  auto sum = Xyzz<F>::infinity();
  for (int byte = 8 * N - 1; byte >= 0; byte--) {
    for (int bit = 0; bit < 8 && !sum.is_infinity(); bit++) sum = sum.doubled();
    sum = plus(sum, byte_sums[byte]);
  }
  const F inverse = (sum.zz * sum.zzz).plain_inverse();
  *static_cast<F*>(arrays[1]) = sum.x * sum.zzz * inverse;
  *static_cast<F*>(arrays[2]) = sum.y * sum.zz * inverse;
}

}  // namespace

// The arrays are the bytes' sums, and the result's x and y. Infinity comes out as (0, 0).
extern "C" {
void final_sum_256(std::size_t, void* const* arrays, const void* p) { final_sum_on<4>(arrays, p); }
void final_sum_384(std::size_t, void* const* arrays, const void* p) { final_sum_on<6>(arrays, p); }
}
