// Ways to bring low + count R below R = 2^(32 N) with the same residue, where the count is small
// and R mod p is a few signed powers of 2^32 with small factors. No branch depends on a value.
#pragma once
#include "mulmod_variants/common/weak.cuh"

namespace ecc {

// Returns all ones if `a` is negative in two's complement, and else 0.
ECC_FN u32 sign_of(u32 a) { return std::int32_t(a) >> 31; }

// Returns count (R mod p). Every limb of R mod p must be a small number, with or without sign. The
// count is at most 2^24, and its product with the lowest limb must fit a limb.
template <class Modulus>
ECC_FN auto r_mod_p_times(u32 count) {
  const auto r = Modulus::known_r();
  ECC_CHECK(count <= 1 << 24 && u64{r[0]} * count >> 32 == 0,
            "the count is at most 2^24, and its product with each limb of R mod p fits a limb");
  const u32 any = -count >> 31;
  auto words = r;
#pragma unroll
  for (int i = 0; i < Modulus::LIMBS; i++) {
    const u32 borrows = i > 0 ? r[i - 1] >> 31 : 0;
    words[i] = (r[i] + borrows) * count - borrows * any;
  }
  return words;
}

// Brings low + count R, or low - count R, below R by adding or subtracting count (R mod p).
//
// That could wrap once more. For SM2 and P-256, R mod p is just above or just below B = R / 2^32.
// If the top limb of `low` is so near its limit that `count` might wrap, then count + 1 certainly
// wraps, and gives the same residue. For the other primes R mod p is short, so a second correction
// changes only the lowest limbs.
template <bool SUBTRACT, class Modulus, int N>
ECC_FN Words<N> fold_overflow(Words<N> low, u32 count) {
  const auto r = Modulus::known_r();
  const bool near_b = r[N - 1] | r[N - 2];
  const u32 above_b = r[N - 1];
  if (near_b) count += (SUBTRACT ? low[N - 1] : ~low[N - 1]) < count + above_b;
  const auto correction = r_mod_p_times<Modulus>(count);
  const u32 wrapped = SUBTRACT ? -sub(low, low, correction) : add(low, low, correction);
  if (!near_b) {
    const auto again = r_mod_p_if<Modulus>(wrapped);
    ECC_NO_CARRY(SUBTRACT ? Chain<N / 2 - 1>::sub(low.limb, low.limb, again.limb, 0)
                          : Chain<N / 2 - 1>::add(low.limb, low.limb, again.limb));
  }
  return low;
}

// Like r_mod_p_times, for a count in two's complement. Its product with each limb of R mod p, taken
// with its sign, must fit a limb with a sign.
template <class Modulus>
ECC_FN auto r_mod_p_times_signed(u32 count) {
  const auto r = Modulus::known_r();
  auto words = r;
#pragma unroll
  for (int i = 0; i < Modulus::LIMBS; i++) {
    const u32 factor = r[i] + (i > 0 ? r[i - 1] >> 31 : 0);
    ECC_CHECK(std::int64_t{int(factor)} * int(count) / (1 << 30) == 0,
              "the count's product with each limb of R mod p is below 2^30");
    words[i] = factor * count + (i > 0 ? sign_of(words[i - 1]) : 0);
  }
  return words;
}

// Brings a value with a small top limb below R, where R mod p is as near B = R / 2^32 as that of
// SM2 or P-256. The value may be negative if SIGNED.
//
// Subtracting count p adds count to limb N - 1, and a little more or less to the lower limbs: less
// than B, with the sign of count if R mod p is above B, and with the other sign if not. So that
// limb must stay one short of the limit on that side. Where count = top would not achieve that, the
// next count away from zero moves the limb to the other end of its range, and there it does.
template <bool SIGNED, class Modulus, int N = Modulus::LIMBS>
ECC_FN Words<N> fold_top_near_b(const Words<Modulus::LIMBS + 1>& value) {
  ECC_CHECK(SIGNED || !sign_of(value[N]), "the value is not negative");
  const u32 top = value[N], sign = SIGNED ? sign_of(top) : 0;
  const u32 margin = Modulus::known_r()[N - 1] ? sign | 1 : 0;
  Words<2> upper;
  add(upper, value.template slice<2>(N - 1), {{top + margin, sign}});
  const u32 count = upper[1];
  auto low = value.template slice<N>(0);
  [[maybe_unused]] const u32 carry =
      add(low, low, SIGNED ? r_mod_p_times_signed<Modulus>(count) : r_mod_p_times<Modulus>(count));
  ECC_CHECK(top + carry + sign_of(count) == count, "the result is between 0 and R");
  return low;
}

// Returns low + term below R, for a short term that may be negative if SIGNED. If the sum wraps, it
// is within |term| of 0 or R. So adding or subtracting R mod p then changes only the lowest REACH
// limbs, provided that they can hold |term| + R mod p.
template <bool SIGNED, class Modulus, int N, int REACH>
ECC_FN Words<N> add_short(Words<N> low, const Words<REACH>& term) {
  const u32 sign = SIGNED ? sign_of(term[REACH - 1]) : 0;
  Words<N + 1> sum;
#pragma unroll
  for (int i = 0; i <= N; i++) sum[i] = i < REACH ? term[i % REACH] : sign;
  add(sum, sum, low.template slice<N + 1>(0));
  low = sum.template slice<N>(0);
  const u32 wrapped = sum[N];
  const auto again =
      SIGNED ? r_mod_p_times_signed<Modulus>(wrapped) : r_mod_p_times<Modulus>(wrapped);
  [[maybe_unused]] const u32 carry = Chain<REACH>::add(low.limb, low.limb, again.limb);
  ECC_CHECK(carry + sign_of(wrapped) == 0, "the second correction changes only the lowest limbs");
  return low;
}

}  // namespace ecc
