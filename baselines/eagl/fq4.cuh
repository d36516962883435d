// EAGL's Table 5.3: chains of products in Fq4, with the reductions in Fq2 or put off until Fq4.
#pragma once
#include "baselines/eagl/memory.cuh"
#include "ecops/pairing/fq4.cuh"

namespace ecc::eagl {

// This is a product before its reduction. It is kept below p R.
template <class F>
struct Unreduced {
  static constexpr int N = F::N;

  Words<2 * N> value;

  ECC_FN bool in_range() const {
    return bounds::below(value.template slice<N>(N), F::Multiplier::prime());
  }

  ECC_FN Unreduced operator+(const Unreduced& b) const {
    ECC_CHECK(in_range() && b.in_range(), "both operands are below p R");
    Words<2 * N> sum;
    const u32 top = add(sum, value, b.value);
    const auto high = subtract_if_fits(sum.template slice<N>(N), top, F::Multiplier::prime());
    return {join(sum.template slice<N>(0), high)};
  }

  ECC_FN Unreduced operator-(const Unreduced& b) const {
    ECC_CHECK(in_range() && b.in_range(), "both operands are below p R");
    Words<2 * N> rest;
    const auto p = select(sub(rest, value, b.value), F::Multiplier::prime(), {});
    Chain<N>::add(rest.limb + N, rest.limb + N, p.limb);
    return {rest};
  }
};

// Lazy reduction takes nine products and four reductions, where Karatsuba has six reductions.
template <class Place>
struct Lazy {
  template <class Q, class F = typename Q::Base>
  static ECC_CALLED Q multiply(const Q& a, const Q& b) {
    const auto x = Place::template keep<0>(a.low + a.high);
    const auto y = Place::template keep<1>(b.low + b.high);
    const auto cross = wide(x(), y());
    const auto low = Place::template keep<2>(wide(a.low, b.low));
    const auto high = Place::template keep<4>(wide(a.high, b.high));
    return {reduced(low() + high().times_xi()), reduced(cross - low() - high())};
  }

 private:
  // This is inlined, because as a call ptxas 13.0 moves its last additions into the caller, past
  // the next call.
  template <class F>
  static ECC_FN Fq2<Unreduced<F>> wide(Fq2<F> a, Fq2<F> b) {
    const auto both = Fq2Products<F>::wide_product(a, b);
    return {{both.real}, {both.imaginary}};
  }

  template <class F>
  static ECC_CALLED Fq2<F> reduced(Fq2<Unreduced<F>> a) {
    return {F::reduced(a.real.value), F::reduced(a.imaginary.value)};
  }
};

// Computes r = a b^steps. The columns are four each of a, b and r, and then the scratch.
template <class F, template <class> class Method, class Place, class... Columns>
ECC_FN void fq4_mul(u32 rows, u32 steps, Columns*... all) {
  using Plain = typename F::Plain;
  void* const columns[] = {const_cast<std::remove_const_t<Columns>*>(all)...};
  const auto column = [&](int i) { return static_cast<Plain*>(columns[i]); };
  Place::attach(static_cast<u32*>(columns[12]));
  for_own_instance(rows, [&](u32 row, bool stores) {
    F parts[8];
#pragma unroll 1
    for (int i = 0; i < 8; i++) parts[i] = F::from_plain(column(i)[row]);
    Fq4<F, Method<Place>> both[2];
    memcpy(both, parts, sizeof parts);
#pragma unroll 1
    for (u32 step = 0; step < steps; step++) both[0] = both[0] * both[1];
    memcpy(parts, both, sizeof parts);
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
      const Plain value = parts[i].to_plain();
      if (stores) column(8 + i)[row] = value;
    }
  });
}

}  // namespace ecc::eagl
