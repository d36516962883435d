// L1, and one SM's share of L2 and of the bandwidths.
#pragma once
#include "accesses.hpp"
#include "line_cache.hpp"
#include "link.hpp"

class DataCaches {
 public:
  Link l2_reads, l2_writes, dram;
  // If this is set, only a load that asks to pass L1 by goes to L2, and nothing goes to DRAM.
  bool always_hit = false;

  DataCaches(const Card& card, const Launch& launch, const Neighbours& neighbours, int warps,
             i64 shared_bytes)
      : l2_reads(card.l2_reads, neighbours),
        l2_writes(card.l2_writes, neighbours),
        dram(card.dram, neighbours),
        card_(card),
        table_bytes_(neighbours.table_bytes),
        global_lines_(launch.global.size / LINE_BYTES + 1),
        stack_lines_(launch.stack_bytes * LANES / LINE_BYTES + 1),
        l1_(std::max<i64>(card.l1_bytes - shared_bytes, card.l1_bytes / 8) / LINE_BYTES, 4,
            global_lines_ + warps * stack_lines_),
        l2_(card.l2_bytes / neighbours.multiprocessors / LINE_BYTES, 16,
            global_lines_ + warps * stack_lines_) {}

  // Gives the cycle in which the last sector that missed L1 has arrived, or was taken by L2.
  i64 access(const Instruction& in, const Access& access, u32 active, int warp, i64 now) {
    i64 done = 0;
    const bool local = access.space == Space::LOCAL;
    // The stack has a line for each word, and mostly all lanes are at the same word.
    const bool whole_lines = local && active == ALL_LANES &&
                             std::ranges::count(access.address, access.address[0]) == LANES;
    for (int word = 0; word < (local ? in.result.registers : 1); word++) {
      // Neighbours mostly share a line, and ask for their sectors of it together.
      u64 line = 0;
      unsigned sectors = 0;
      for (u32 rest = whole_lines ? 0x01010101 : active; rest; rest &= rest - 1) {
        const int l = std::countr_zero(rest);
        const u64 at = local ? ((access.address[l] / 4 + word) * LANES + l) * 4 : access.address[l];
        const u64 next = local
                             ? global_lines_ + warp * stack_lines_ + at / LINE_BYTES % stack_lines_
                             : at / LINE_BYTES % global_lines_;
        if (sectors && next != line)
          done = std::max(done, through_l1(in, line, std::exchange(sectors, 0), now));
        line = next, sectors |= 1 << at % LINE_BYTES / SECTOR_BYTES;
      }
      done = std::max(done, through_l1(in, line, sectors, now));
    }
    return done;
  }

 private:
  static constexpr int SECTOR_BYTES = 32;

  static int bytes(unsigned sectors) { return SECTOR_BYTES * std::popcount(sectors); }

  // Stores go on to L2 at once.
  i64 through_l1(const Instruction& in, u64 number, unsigned sectors, i64 now) {
    const bool stores = in.op == Op::ST;
    LineCache::Line& line = l1_.use(number, [](const auto&) {});
    const unsigned present = always_hit ? sectors : line.present;
    const unsigned passed = stores || in.has(Mod::STRONG) ? sectors : sectors & ~present;
    line.present |= sectors;
    if (!passed) return line.arrives;
    const i64 turn = (stores ? l2_writes : l2_reads).carry(bytes(passed), now);
    const i64 from_dram = always_hit ? 0 : through_l2(stores, number, passed, now);
    if (stores) return std::max(turn, from_dram);
    return line.arrives = std::max({line.arrives, turn + card_.l2_latency, from_dram});
  }

  // What was stored goes to DRAM when its line is dropped. DRAM gives sectors in pairs.
  i64 through_l2(bool stores, u64 number, unsigned sectors, i64 now) {
    const unsigned pairs = sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
    unsigned missing = pairs;
    if (number * LINE_BYTES < table_bytes_) {
      // The other SMs bring a table into L2 too, so as much of it is there as fits.
      if (number * 0x9e3779b1 % table_bytes_ < u64(card_.l2_bytes)) return 0;
    } else {
      i64 room = 0;
      LineCache::Line& line = l2_.use(number, [&](const LineCache::Line& dropped) {
        if (dropped.written) room = dram.carry(bytes(dropped.written), now);
      });
      if (stores) return line.present |= sectors, line.written |= sectors, room;
      if (!(sectors & ~line.present)) return 0;
      missing &= ~line.present, line.present |= pairs;
    }
    return dram.carry(bytes(missing), now) + card_.dram_latency;
  }

  const Card& card_;
  u64 table_bytes_, global_lines_, stack_lines_;
  LineCache l1_, l2_;
};
