// What the timing of an SM keeps for each instruction, block and warp.
#pragma once
#include <optional>

#include "dispatch.hpp"
#include "warp.hpp"

constexpr i64 NEVER = INT64_MAX / 2;

struct Timed {
  Cost cost;
  std::vector<RegisterRead> reads;
  // The units that take it at once, or else the one behind a queue.
  std::vector<Unit> units;
  Unit queued = UNITS;

  Timed(const Instruction& in, const Cost& cost) : cost(cost), reads(register_reads(in)) {
    for (int unit = 0; unit < UNITS; unit++) {
      if (cost.busy[unit]) unit < SPECIAL ? units.push_back(Unit(unit)) : void(queued = Unit(unit));
    }
  }
  bool is_matrix() const { return cost.busy[TENSOR]; }
  bool is_arithmetic() const { return !units.empty() || cost.either_multiplier; }
};

struct BlockState {
  Block block;
  int warps = 0, arrived = 0;
  // How often all warps have arrived at the barrier, and when it last counted an arrival.
  i64 rounds = 0, completed = 0, issued = 0;
};

// A place for a warp on a scheduler.
struct Slot {
  int number = 0, credits = 0;
  BlockState* block = nullptr;
  // The first is in the scheduler's cycles, which stand still while it is frozen.
  i64 stalled_until = 0, held_until = 0, fetched = 0, line = -1;
  // The round of the barrier that it has arrived at, and when.
  i64 barrier_round = 0, barrier_arrival = 0;
  bool runs_on = false;
  // Why it could not issue when it was last looked at, which holds at least until that cycle.
  Wait wait = STALL_COUNT;
  i64 waits_until = 0;
  struct Scoreboard {
    i64 clears = 0;
    int queued = 0;
    bool misses = false;
  } scoreboards[NO_SCOREBOARD + 1];
  // When each register's last result is in the register file, in the cycles of Dispatch.
  i64 stored[RZ + 4] = {};
  std::optional<Warp> warp;

  void signal(const Instruction& in, i64 written, i64 read, bool misses = false) {
    Scoreboard &result = scoreboards[in.write_scoreboard],
               &sources = scoreboards[in.read_scoreboard];
    sources.clears = std::max(sources.clears, read);
    if (written > result.clears) result.clears = written, result.misses = misses;
  }
};
