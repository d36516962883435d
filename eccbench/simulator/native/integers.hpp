// What the integer instructions compute.
#pragma once
#include "warp.hpp"

namespace integers {

// Adds to `sum`, and counts each lane's overflows in `carries`.
[[gnu::always_inline]] inline void accumulate(Lanes& sum, Lanes& carries, const Lanes& term) {
  for (int l = 0; l < LANES; l++) sum[l] += term[l], carries[l] += sum[l] < term[l];
}

// Adds the carries in, and one for each minus sign. Then writes the sum and its carries.
[[gnu::always_inline]] inline void finish_sum(Warp& w, const Instruction& in, Lanes& sum,
                                              Lanes& carries) {
  const u32 ones = in.sources[0].minus + in.sources[1].minus + in.sources[2].minus;
  if (in.predicate_count || ones) {
    const Lanes first = w.flag(in.predicates_in[0]), second = w.flag(in.predicates_in[1]);
    accumulate(sum, carries, each([&](int l) { return first[l] + second[l] + ones; }));
  }
  w.set(in.result, sum);
  for (u32 i = 0; i < 2 && in.predicates_out[i].index != PT; i++) {
    w.set(in.predicates_out[i], each([&](int l) { return u32(carries[l] > i); }));
  }
}

inline void add(Warp& w, const Instruction& in) {
  Lanes sum = w.addend(in.sources[0]), carries{};
  accumulate(sum, carries, w.addend(in.sources[1]));
  accumulate(sum, carries, w.addend(in.sources[2]));
  finish_sum(w, in, sum, carries);
}

inline void shift_and_add(Warp& w, const Instruction& in) {
  const Operand& first = in.sources[0];
  const Lanes low = w.word(first), given = w.word(in.sources[2]);
  const bool extended = in.has(Mod::SX32), upper = in.has(Mod::HI);
  const u32 by = in.sources[in.source_count - 1].value & 31;
  const u32 flipped = first.minus || first.inverted ? ~0u : 0;
  Lanes carries{}, sum = each([&](int l) {
                     const u32 high = extended ? i32(low[l]) >> 31 : given[l];
                     return u32((u64(high) << 32 | low[l]) << by >> 32 * upper) ^ flipped;
                   });
  accumulate(sum, carries, w.addend(in.sources[1]));
  finish_sum(w, in, sum, carries);
}

inline void multiply_add(Warp& w, const Instruction& in) {
  const Operand& third = in.sources[2];
  const Lanes a = w.word(in.sources[0]), b = w.word(in.sources[1]);
  const Lanes carry = w.flag(in.predicates_in[0]);
  const u32 one = third.minus;
  if (!in.wide()) {
    const Lanes c = w.addend(third);
    return w.set(in.result, each([&](int l) { return a[l] * b[l] + c[l] + one + carry[l]; }));
  }
  const auto product = in.has(Mod::U32)
                           ? each([&](int l) { return u64(a[l]) * b[l]; })
                           : each([&](int l) { return u64(i64(i32(a[l])) * i32(b[l])); });
  Lanes low = each([&](int l) { return u32(product[l]); }), middle{}, top{};
  Lanes high = each([&](int l) { return u32(product[l] >> 32); });
  const Lanes upper = w.word(third, 1);
  const u32 flipped = third.minus || third.inverted ? ~0u : 0;
  accumulate(low, middle, w.addend(third));
  accumulate(low, middle, each([&](int l) { return carry[l] + one; }));
  accumulate(high, top, each([&](int l) { return upper[l] ^ flipped; }));
  accumulate(high, top, middle);
  if (in.has(Mod::WIDE)) w.set(in.result, low);
  w.set(in.result, high, in.has(Mod::WIDE));
  w.set(in.predicates_out[0], top);
}

inline Lanes look_up(u32 table, const Lanes& a, const Lanes& b, const Lanes& c) {
  u32 row[8];
  for (int i = 0; i < 8; i++) row[i] = -(table >> i & 1);
  return each([&](int l) {
    const auto pick = [](u32 by, u32 set, u32 clear) { return clear ^ ((set ^ clear) & by); };
    const auto by_c = [&](int i) { return pick(c[l], row[i + 1], row[i]); };
    return pick(a[l], pick(b[l], by_c(6), by_c(4)), pick(b[l], by_c(2), by_c(0)));
  });
}

inline void funnel_shift(Warp& w, const Instruction& in) {
  const Lanes low = w.word(in.sources[0]), by = w.word(in.sources[1]), high = w.word(in.sources[2]);
  const u32 most = in.has(Mod::U64) || in.has(Mod::S64) ? 64 : 32, upper = 32 * in.has(Mod::HI);
  const bool wraps = in.has(Mod::W), left = in.has(Mod::L);
  const u32 is_signed = in.has(Mod::S32) || in.has(Mod::S64);
  w.set(in.result, each([&](int l) {
          const u32 bits = wraps ? by[l] & (most - 1) : std::min(by[l], most);
          const u64 both = u64(high[l]) << 32 | low[l], sign = -u64(high[l] >> 31 & is_signed);
          const u64 leftward = bits < 64 ? both << bits : 0;
          const u64 rightward = (bits < 64 ? (both ^ sign) >> bits : 0) ^ sign;
          return u32((left ? leftward : rightward) >> upper);
        }));
}

// Writes a comparison's two predicates. `order` is negative, zero or positive in each lane.
inline void set_comparison(Warp& w, const Instruction& in, const PerLane<i32>& order) {
  const Lanes other = w.flag(in.predicates_in[0]), of_low_words = w.flag(in.predicates_in[1]);
  const u32 less = in.has(Mod::LT), equal = in.has(Mod::EQ), greater = in.has(Mod::GT);
  const bool extended = in.has(Mod::EX), either = in.has(Mod::OR), differs = in.has(Mod::XOR);
  for (u32 negated = 0; negated < 2; negated++) {
    if (in.predicates_out[negated].index == PT) continue;
    w.set(in.predicates_out[negated], each([&](int l) {
            const u32 tie = extended ? of_low_words[l] : equal;
            const u32 holds = (order[l] < 0 ? less : order[l] > 0 ? greater : tie) ^ negated;
            return either ? holds | other[l] : differs ? holds ^ other[l] : holds & other[l];
          }));
  }
}

inline u32 permuted(u32 low, u32 selectors, u32 high) {
  u32 bytes = 0;
  for (int i = 0; i < 4; i++) {
    const u32 selector = selectors >> 4 * i, byte = (u64(high) << 32 | low) >> 8 * (selector & 7);
    bytes |= ((selector & 8 ? -(byte >> 7 & 1) : byte) & 255) << 8 * i;
  }
  return bytes;
}

inline u32 reversed(u32 bits) {
  u32 result = 0;
  for (int i = 0; i < 32; i++) result |= (bits >> i & 1) << (31 - i);
  return result;
}

inline u32 dot_product(u32 a, u32 b) {
  u32 sum = 0;
  for (int at = 0; at < 32; at += 8) sum += (a >> at & 255) * (b >> at & 255);
  return sum;
}

// The instructions whose result in a lane is a simple function of that lane's sources.
inline void lane_by_lane(Warp& w, const Instruction& in) {
  const Lanes a = w.addend(in.sources[0]), b = w.addend(in.sources[1]), c = w.addend(in.sources[2]);
  const Lanes flag = w.flag(in.predicates_in[0]);
  const u32 sign = in.has(Mod::U32) ? 0 : 1u << 31;
  const auto set = [&](auto of_lane) {
    w.set(in.result, each([&](int l) -> u32 { return of_lane(l); }));
  };
  const auto extreme = [&](u32 x, u32 y, u32 least) {
    return ((x ^ sign) < (y ^ sign)) == least ? x : y;
  };
  switch (in.op) {
    case Op::SEL:
      return set([&](int l) { return flag[l] ? a[l] : b[l]; });
    case Op::PRMT:
      return set([&](int l) { return permuted(a[l], b[l], c[l]); });
    case Op::IABS:
      return set([&](int l) { return i32(a[l]) < 0 ? -a[l] : a[l]; });
    case Op::BREV:
      return set([&](int l) { return reversed(a[l]); });
    case Op::POPC:
      return set([&](int l) { return std::popcount(a[l]); });
    case Op::IDP:
      return set([&](int l) { return dot_product(a[l], b[l]) + c[l]; });
    case Op::IMNMX:
      return set([&](int l) { return extreme(a[l], b[l], flag[l]); });
    case Op::VIADDMNMX: {
      const u32 ones = in.sources[0].minus + in.sources[1].minus;
      return set([&](int l) { return extreme(a[l] + b[l] + ones, c[l], flag[l]); });
    }
    case Op::SGXT:
      return set([&](int l) -> u32 {
        const u32 unused = 32 - std::min(b[l], 32u);
        return unused == 32 ? 0 : sign ? i32(a[l] << unused) >> unused : a[l] << unused >> unused;
      });
    case Op::FLO:
      return set([&](int l) {
        const int zeros = std::countl_zero(a[l]);
        return zeros == 32 ? -1 : in.has(Mod::SH) ? zeros : 31 - zeros;
      });
    case Op::LOP3: {
      const Lanes bits = look_up(in.sources[3].value, a, b, c);
      w.set(in.predicates_out[0], each([&](int l) { return u32(bits[l] != 0) | flag[l]; }));
      return w.set(in.result, bits);
    }
    default:
      return set_comparison(w, in, each([&](int l) {
                              return i32((a[l] ^ sign) > (b[l] ^ sign)) -
                                     ((a[l] ^ sign) < (b[l] ^ sign));
                            }));
  }
}

// PLOP3, P2R and R2P.
inline void on_predicates(Warp& w, const Instruction& in) {
  if (in.op == Op::PLOP3) {
    const auto& p = in.predicates_in;
    const Lanes a = w.flag(p[0]), b = w.flag(p[1]), c = w.flag(p[2]);
    for (int i = 0; i < 2; i++) {
      const Lanes bits = look_up(in.sources[i].value, a, b, c);
      w.set(in.predicates_out[i], each([&](int l) { return bits[l] & 1; }));
    }
    return;
  }
  Lanes value = w.word(in.sources[0]);
  const u32 chosen = in.source_count > 1 ? in.sources[1].value : ~0u;
  const int first = 8 * in.byte;
  for (int p = 0; p < PT; p++) {
    Lanes& flags = w.predicates[p];
    if (!(chosen >> p & 1)) continue;
    if (in.op == Op::R2P) w.assign(flags, each([&](int l) { return value[l] >> (first + p) & 1; }));
    value = each([&](int l) { return (value[l] & ~(1 << (first + p))) | flags[l] << (first + p); });
  }
  w.set(in.result, value);
}

}  // namespace integers
