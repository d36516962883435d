// Products that are folded but not reduced, and sums of them. An addition is then one carry chain,
// and a whole sum takes one quotient. Code over a field keeps such a value in an `auto` variable,
// and it is reduced when it is converted to an element. No branch or address depends on a value.
#pragma once
#include "mulmod_variants/tensor/tensor.cuh"

namespace ecc {

// The multiples of p between which a value lies, for any input of the formula that made it. Only
// the checking build follows them. One run of a formula thus proves its bounds.
#ifdef ECC_CHECK_BOUNDS
struct Range {
  long long least, most;

  Range() = default;
  Range(long long from, long long to) : least(from), most(to) {}
  Range plus(const Range& b) const { return {least + b.least, most + b.most}; }
  Range minus(const Range& b) const { return {least - b.most, most - b.least}; }
  Range halved() const { return {least >> 1, most / 2 + 1}; }
};
#else
struct Range {
  Range() = default;
  ECC_FN Range(long long, long long) {}
  ECC_FN Range plus(const Range&) const { return {}; }
  ECC_FN Range minus(const Range&) const { return {}; }
  ECC_FN Range halved() const { return {}; }
};
#endif

// An integer of N + 1 limbs in two's complement, at most 2^20 p from zero.
template <class Modulus_>
class Folded : Range {
 public:
  using Modulus = Modulus_;
  using F = Tensor<Modulus>;
  static constexpr int N = Modulus::LIMBS, LIMIT = 1 << ECC_TENSOR_BIAS_BITS;
  static_assert(tensor::KEPT == N && LIMIT == 1 << 20);

  Folded() = default;
  ECC_FN Folded(const F& a) : Range(0, 2), value_(a.value.template slice<N + 1>(0)) {}

  // Takes any N limbs, which are below R < 2^(SPARE_BITS + 1) p.
  ECC_FN explicit Folded(const Words<N>& a)
      : Range(0, 2ll << tensor::SPARE_BITS), value_(a.template slice<N + 1>(0)) {}

  // Takes any 2 N limbs. All threads of a warp must call this together.
  static ECC_FN Folded of(const Words<2 * N>& t) {
    return Folded({0, 4 * N * 255}, tensor::fold(t.template slice<N>(N)).merged()) +
           Folded(t.template slice<N>(0));
  }

  ECC_FN Folded operator+(const Folded& b) const {
    Words<N + 1> sum;
    add(sum, value_, b.value_);
    return {plus(b), sum};
  }

  ECC_FN Folded operator-(const Folded& b) const {
    Words<N + 1> rest;
    sub(rest, value_, b.value_);
    return {minus(b), rest};
  }

  template <int BITS>
  ECC_FN Folded shifted() const {
    Folded result = *this;
    shift_left(result.value_, BITS);
    for (int i = 0; i < BITS; i++) static_cast<Range&>(result) = result.plus(result);
    return result;
  }

  friend ECC_FN Folded halved(const Folded& a) {
    auto even = select(a.value_[0] & 1, Words<N>(TENSOR_CONSTANTS.p), {}).template slice<N + 1>(0);
    add(even, even, a.value_);
    const u32 sign = even[N] & 1u << 31;
    shift_right(even, 1);
    even[N] |= sign;
    return {a.Range::halved(), even};
  }

  // With a bias of 2^20 p, the sum is not negative and has fewer than 2^31 units. As in
  // reduction.cuh, the quotient then leaves less than (1 + 1 / 256 + 1 / 2) p.
  ECC_FN operator F() const {
    ECC_CHECK(-LIMIT <= least && most <= LIMIT, "the value is at most 2^20 p from zero");
    const Words<N> bias = TENSOR_CONSTANTS.bias;
    const u32 units = tensor::whole_units(value_) + TENSOR_CONSTANTS.bias_units[0];
    const F result{tensor::take_quotient(value_, bias.template slice<N + 1>(0), units)};
    ECC_CHECK(result.in_range(), "the result is below 2 p");
    return result;
  }

  ECC_FN bool is_zero() const { return F(*this).is_zero(); }

 private:
  ECC_FN Folded(const Range& range, const Words<N + 1>& value) : Range(range), value_(value) {}

  Words<N + 1> value_;
};

}  // namespace ecc
