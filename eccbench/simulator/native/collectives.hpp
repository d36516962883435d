// What the instructions compute in which the lanes of a warp work together.
#pragma once
#include <numeric>

#include "reals.hpp"

namespace collectives {

inline void shuffle(Warp& w, const Instruction& in) {
  const Lanes value = w.word(in.sources[0]), b = w.word(in.sources[1]), c = w.word(in.sources[2]);
  Lanes valid;
  w.set(in.result, each([&](int l) {
          const int step = b[l] & 31, segment = c[l] >> 8 & 31;
          const int limit = (l & segment) | (c[l] & 31 & ~segment);
          const int from = in.has(Mod::UP)     ? l - step
                           : in.has(Mod::DOWN) ? l + step
                           : in.has(Mod::BFLY) ? l ^ step
                                               : (l & segment) | (step & ~segment);
          valid[l] = in.has(Mod::UP) ? from >= limit : from <= limit;
          return value[valid[l] ? from : l];
        }));
  w.set(in.predicates_out[0], valid);
}

// VOTE, and REDUX as a sum. `voters` are the lanes that take part.
inline void combine(Warp& w, const Instruction& in, u32 voters) {
  const u32 ballot = mask_of(w.flag(in.predicates_in[0])) & voters;
  const u32 outcome = in.has(Mod::ALL) ? ballot == voters : ballot != 0;
  const Lanes terms = w.word(in.sources[0]);
  u32 sum = 0;
  for (int l = 0; l < LANES; l++) sum += voters >> l & 1 ? terms[l] : 0;
  w.set(in.result, each([&](int) { return in.op == Op::VOTE ? ballot : sum; }));
  w.set(in.predicates_out[0], each([&](int) { return outcome; }));
}

// Adds the products of bytes to `sums`, for two columns of eight rows.
inline void add_byte_products(Lanes* sums, const Lanes& a, const Lanes& b, const bool* signs) {
  int16_t rows[8][16], columns[8][16];
  for (int at = 0; at < 4 * LANES; at++) {
    const uint8_t x = a[at / 4] >> at % 4 * 8, y = b[at / 4] >> at % 4 * 8;
    rows[at / 16][at % 16] = signs[0] ? int8_t(x) : x;
    columns[at / 16][at % 16] = signs[1] ? int8_t(y) : y;
  }
  for (int at = 0; at < 2 * LANES; at++) {
    sums[at % 2][at / 2] += std::inner_product(rows[at / 8], rows[at / 8] + 16, columns[at % 8], 0);
  }
}

// D = A B + C, in the fragments that the PTX manual gives for mma.
// Halves are multiplied exactly, which a GPU does only for small numbers.
inline void matrix_product(Warp& w, const Instruction& in) {
  const Operand &left = in.sources[0], &right = in.sources[1], &addend = in.sources[2];
  const int row_groups = in.op == Op::DMMA ? 1 : in.rows / 8;
  Lanes a[4], b[4], sums[4];
  for (int i = 0; i < 4; i++)
    a[i] = w.word(left, i), b[i] = w.word(right, i), sums[i] = w.word(addend, i);
  const auto double_at = [](const Lanes* words, int l) {
    return std::bit_cast<double>(u64(words[1][l]) << 32 | words[0][l]);
  };
  for (int i = 0; i < right.registers * row_groups && in.op == Op::IMMA; i++)
    add_byte_products(sums + i % row_groups * 2, a[i % 4], b[i / row_groups], in.signs);
  for (int l = 0; l < LANES && in.op != Op::IMMA; l++) {
    for (int i = 0; i < 2 * row_groups; i++) {
      const int row = l / 4, column = l % 4 * 2 + i % 2;
      double real =
          in.op == Op::DMMA ? double_at(sums + 2 * i, l) : std::bit_cast<float>(sums[i][l]);
      for (int k = 0; k < 4; k++) {
        if (in.op == Op::DMMA) real += double_at(a, 4 * row + k) * double_at(b, 4 * column + k);
        for (int part = 0; part < right.registers && in.op != Op::DMMA; part++) {
          const u32 x = a[(part * row_groups + i / 2) % 4][4 * row + k],
                    y = b[part][4 * column + k];
          for (int at = 0; at < 32; at += 16) {
            real += reals::from_half(x >> at) * reals::from_half(y >> at);
          }
        }
      }
      const u64 bits = std::bit_cast<u64>(real);
      if (in.op == Op::HMMA) sums[i][l] = std::bit_cast<u32>(float(real));
      if (in.op == Op::DMMA) sums[2 * i][l] = bits, sums[2 * i + 1][l] = bits >> 32;
    }
  }
  for (int i = 0; i < in.result.registers; i++) w.set(in.result, sums[i], i);
}

}  // namespace collectives
