// A scalar as odd digits, so that every window is one addition and none is skipped.
//
// An odd m with |m| < 2^L is the sum of L terms +2^j or -2^j: term j is positive if bit j + 1 of m
// is set, except that the top one has the sign of m. WIDTH terms together are an odd digit.
//
// Which additions can be exceptional? Let S be the digits above a window, as an integer, and d the
// window's digit. S is odd, so 2^WIDTH S + d and 2^WIDTH S - d are odd, and not zero. In any window
// but the lowest, they are within |m| / 2^WIDTH + 2^(WIDTH + 1) of zero. With |m| <= n, and
// n > 2^(WIDTH + 2), that is less than n. So the points are finite, and neither equal nor opposite.
// In the lowest window they are opposite if n divides m, and equal for at most two other m.
//
// If the last doubling is joined with the addition, as (T + d) + T with T = 2^(WIDTH - 1) S, no
// window is exceptional. T + d and T - d are odd, and within n / 2 + 2^(WIDTH + 1) of zero. The
// terms of the second sum differ by d, and if they are opposite, z = 0 is the right result.
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc::tuned {

// A digit is the odd number 2 index + 1, with a sign.
struct Digit {
  u32 index;
  bool negative;
};

template <int BITS, int WIDTH>
class Digits {
 public:
  static constexpr int COUNT = (BITS + WIDTH - 1) / WIDTH, ENTRIES = 1 << (WIDTH - 1);

  // Recodes m, which must be odd and in two's complement, with |m| < 2^BITS.
  template <int N>
  static ECC_FN Digits of_odd(const Words<N>& m) {
    static_assert(N >= LIMBS);
    Digits digits;
    digits.rest_ = m.template slice<LIMBS>(0);
    shift_left(digits.rest_, 32 * LIMBS - 1 - COUNT * WIDTH);
    digits.rest_[LIMBS - 1] ^= 1u << 31;
    return digits;
  }

  // Recodes k or k - n, whichever is odd. Requires k < n.
  template <int N>
  static ECC_FN Digits modulo(const Words<N>& k, const Words<N>& n) {
    auto m = k.template slice<N + 1>(0);
    sub(m, m, select(k[0] & 1, {}, n).template slice<N + 1>(0));
    return of_odd(m);
  }

  // Returns the next digit, starting from the top.
  ECC_FN Digit next() {
    const u32 top = rest_[LIMBS - 1], positive = top >> 31;
    shift_left(rest_, WIDTH);
    return {((top >> (32 - WIDTH)) ^ (positive - 1)) % ENTRIES, !positive};
  }

 private:
  static constexpr int LIMBS = COUNT * WIDTH / 32 + 1;

  Words<LIMBS> rest_;
};

}  // namespace ecc::tuned
