// The pipeline between a scheduler and its units. Whatever delays an instruction here freezes the
// scheduler: it issues nothing, and no warp's stall count runs down.
#pragma once
#include "parameters.hpp"

struct RegisterRead {
  short index, bank, position;
  // A register that an earlier operand names too is read only once.
  bool reuse, repeats;
};

// Even and odd registers lie in two banks. An operand has one of three positions.
inline std::vector<RegisterRead> register_reads(const Instruction& in) {
  std::vector<RegisterRead> reads;
  for (int i = 0; i < std::min(in.source_count, 3); i++) {
    const Operand& o = in.sources[i];
    const bool lone = in.source_count == 1 && in.space == Space::NONE;
    const int position = lone ? 1 : i == 1 && in.op == Op::FADD ? 2 : i;
    for (int index = o.index; index < o.index + o.registers && o.index < RZ; index++) {
      const bool repeats = std::ranges::count(reads, index, &RegisterRead::index);
      reads.push_back({short(index), short(index % 2), short(position), o.reuse, repeats});
    }
  }
  return reads;
}

class Dispatch {
 public:
  // Counts all cycles, also those in which the scheduler is frozen.
  i64 clock = 0;

  // Each bank gives one register a cycle, and an instruction has three cycles for its reads. A read
  // also waits until the instruction before has emptied the buffer of its bank and position. A
  // result that is not `stored` yet is read in the last cycle. Gives the cycles by which they are
  // late.
  int read_registers(const std::vector<RegisterRead>& reads, int warp, const i64* stored) {
    const i64 due = clock + READ_CYCLES - 1;
    // The cycles by which the last two instructions were late have served this one too.
    i64 first = clock, last = due;
    for (const Delay& delay : delays_) first -= delay.at + READ_CYCLES > clock ? delay.cycles : 0;
    for (const RegisterRead& read : reads) {
      Buffer& buffer = buffers_[read.bank][read.position];
      const int name = warp * REGISTERS + read.index;
      if (buffer.reusable != name && !read.repeats) {
        last = std::max(
            last,
            reserve(read.bank, std::max({first, buffer.free, std::min(due, stored[read.index])})));
      }
      buffer.reusable = read.reuse ? name : -1;
    }
    for (const RegisterRead& read : reads) buffers_[read.bank][read.position].free = last + 1;
    clock += last - due;
    delays_[1] = delays_[0], delays_[0] = {clock, last - due};
    return last - due;
  }

  // The instruction keeps its buffers for so many more cycles. The next two can fill the others.
  void hold(const std::vector<RegisterRead>& reads, i64 cycles) {
    for (const RegisterRead& read : reads)
      buffers_[read.bank][read.position].free = clock + READ_CYCLES + cycles;
    clock += cycles, delays_[0].cycles += cycles, delays_[0].at = clock;
  }

  // Matrix instructions read a little later than the others, and those behind a queue later still.
  // They do not hold the scheduler, but take the cycles that a bank has free.
  void read_later(const std::vector<RegisterRead>& reads, bool queued) {
    const i64 first = clock + (queued ? QUEUED_READ_CYCLES : 1);
    for (const RegisterRead& read : reads) {
      if (reserved_[read.bank][(clock + HORIZON / 2) % HORIZON] < clock) reserve(read.bank, first);
    }
  }

  // FP64 and matrix instructions use the register file at fixed distances from their start. Gives
  // the cycles until an instruction fits between those, if it `needs_slot`.
  int find_slot(const Cost& cost, bool needs_slot) {
    if (!(blocked_[0] | blocked_[1] | cost.blocks_narrow | cost.blocks_wide)) return 0;
    const i64 passed = clock - last_slot_;
    for (u64& blocked : blocked_) blocked = passed < 64 ? blocked >> passed : 0;
    const int wait = needs_slot ? std::countr_one(blocked_[cost.freeze > 0]) : 0;
    blocked_[0] = blocked_[0] >> wait | cost.blocks_narrow;
    blocked_[1] = blocked_[1] >> wait | cost.blocks_wide;
    last_slot_ = clock += wait;
    return wait;
  }

 private:
  static constexpr i64 READ_CYCLES = 3, QUEUED_READ_CYCLES = 5, HORIZON = 32;

  // Takes the bank's first free cycle from `cycle` on.
  i64 reserve(int bank, i64 cycle) {
    while (reserved_[bank][u64(cycle) % HORIZON] == cycle) cycle++;
    return reserved_[bank][u64(cycle) % HORIZON] = cycle;
  }

  // The buffer is also the reuse cache.
  struct Buffer {
    i64 free = 0;
    int reusable = -1;
  } buffers_[2][3];
  struct Delay {
    i64 at, cycles;
  } delays_[2] = {};
  i64 reserved_[2][HORIZON] = {}, last_slot_ = 0;
  u64 blocked_[2] = {};
};
