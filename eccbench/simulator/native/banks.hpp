// Conflicts in the banks of shared memory, of L1 and of the constant cache.
#pragma once
#include "accesses.hpp"

// The cycles for which an access holds the 32 banks, each of which gives one word a cycle.
inline int bank_passes(const Instruction& in, const Access& access, u32 active) {
  const auto& address = access.address;
  if (access.space == Space::CONSTANT) {
    u64 seen[LANES];
    int count = 0;
    for (int l = 0; l < LANES; l++) {
      if (active >> l & 1 && std::find(seen, seen + count, address[l]) == seen + count)
        seen[count++] = address[l];
    }
    return count;
  }
  const int words = std::max(in.bytes / 4, 1);
  // A lane's stack lies in a bank of its own.
  if (access.space == Space::LOCAL) return words;
  const bool matrix = in.matrices;
  // Wide accesses go a half or a quarter of the warp at a time. Neighbours share a load from shared
  // memory.
  int group = matrix ? 8 : LANES / words;
  const auto shares_with = [&](int other) {
    return std::ranges::count(each([&](int l) { return address[l] == address[l ^ other]; }),
                              true) == LANES;
  };
  if (words > 1 && in.op == Op::LD && access.space == Space::SHARED && !matrix &&
      (shares_with(1) || shares_with(2)))
    group *= 2;
  int passes = 0;
  for (int first = 0; first < (matrix ? 8 * words : LANES); first += group) {
    u64 seen[LANES][LANES];
    unsigned char counts[LANES] = {}, most = 1;
    for (int l = first; l < first + group; l++) {
      if (!(active >> l & 1)) continue;
      const u64 piece = address[l] / (matrix ? 16 : 4 * words);
      const int bank = piece % (matrix ? 8 : LANES / words);
      const auto end = seen[bank] + counts[bank];
      if (in.op == Op::ATOM || std::find(seen[bank], end, piece) == end)
        *end = piece, most = std::max(most, ++counts[bank]);
    }
    passes += most;
  }
  if (access.space != Space::GLOBAL) return passes;
  // L1's tags lie in four banks.
  auto line =
      each([&](int l) { return address[active >> l & 1 ? l : std::countr_zero(active)] / 128; });
  if (!std::ranges::is_sorted(line)) std::ranges::sort(line);
  int in_bank[4] = {};
  for (auto at = line.begin(), end = std::ranges::unique(line).begin(); at != end; at++)
    in_bank[*at % 4]++;
  return std::max(passes, std::ranges::max(in_bank));
}
