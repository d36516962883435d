// What the lab measured on a card. simulator/core.py has the same structures, and explains them.
#pragma once
#include "program.hpp"

constexpr int SCHEDULERS = 4, LINE_BYTES = 128;

// The first six take an instruction at once. The others lie behind a queue.
enum Unit { ALU, MULTIPLIER, FP32, FP64, TENSOR, UNIFORM, SPECIAL, LOAD_STORE, ADDRESS, UNITS };

struct Cost {
  i64 busy[UNITS], either_multiplier, freeze, holds_warp, latency, read_latency, blocks_narrow,
      blocks_wide;
};

struct Bandwidth {
  double alone, shared;
};

struct Card {
  i64 branch_latency, branch_interval, factor_latency, low_factor_latency;
  i64 queue_entries, special_entries, register_interval, constant_replay;
  i64 barrier_interval, barrier_latency;
  i64 fetch_bytes[3], fetch_latency[3];
  i64 fetch_sharers, l1_bytes, l2_bytes, l2_latency, dram_latency;
  double fetch_interval;
  Bandwidth fetch, l2_reads, l2_writes, dram;
};

struct Neighbours {
  i64 multiprocessors, simulated, in_step;
  u64 table_bytes;
};

// Why a warp does not issue its next instruction.
enum Wait {
  STALL_COUNT,
  BUSY_UNIT,
  SCOREBOARD,
  MEMORY,
  QUEUE,
  BRANCH,
  FETCH,
  BARRIER,
  WIDE_MULTIPLY,
  BANKS,
  DATA_PATH,
  OTHER_WARP,
  WAITS,
  READY = WAITS
};

struct Statistics {
  double cycles, issued, finished_blocks, issued_by_finished;
  double busy[UNITS], l2_cycles, dram_cycles;
  // The cycles in which a scheduler issued nothing, by their cause.
  double idle[WAITS];
};
