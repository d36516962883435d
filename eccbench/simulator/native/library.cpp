// The functions that simulator/core.py calls.
#include <memory>

#include "cluster.hpp"
#include "decoder.hpp"

using Code = std::vector<Instruction>;

extern "C" {

// `text` has a line for each instruction.
Code* decode(const char* text) {
  Code* code = new Code;
  for (const std::string& line : split(text, '\n')) code->push_back(decoder::decode(line));
  return code;
}

void release(Code* code) { delete code; }

bool is_emulated(const Code* code, size_t at) { return (*code)[at].op != Op::UNKNOWN; }

// Runs one warp through all of the code, `trips` times. `registers` has R0 to R254, before and
// after. Gives the place of the first instruction that gave NaN, or else -1.
i64 emulate(const Code* code, const Launch* launch, const unsigned char* shared, u32* registers,
            i64 trips) {
  Block block{0, {shared, shared + launch->shared_bytes}};
  const auto warp = std::make_unique<Warp>(*launch, block, 0);
  std::memcpy(warp->registers, registers, RZ * sizeof(Lanes));
  Access access;
  for (i64 trip = 0; trip < trips; trip++) {
    for (size_t at = warp->path.at = 0; at < code->size(); at = warp->path.at) {
      Emulated{*code}.step(*warp, 0, access);
      if (warp->gave_nan) return at;
    }
  }
  std::memcpy(registers, warp->registers, RZ * sizeof(Lanes));
  return -1;
}

// Runs one block to its end, without timing. Its warps take turns from barrier to barrier. Gives
// the number of instructions, and stops once that is above `limit`.
i64 emulate_block(const Code* code, const Launch* launch, i64 count, i64 limit) {
  Block block{0, std::vector<unsigned char>(launch->shared_bytes)};
  std::deque<Warp> warps;
  for (i64 i = 0; i < count; i++) warps.emplace_back(*launch, block, i * LANES);
  Access access;
  i64 issued = 0;
  const auto runs = [&](const Warp& w) {
    return w.path.lanes && w.path.at < code->size() && issued <= limit;
  };
  while (std::ranges::any_of(warps, runs)) {
    for (Warp& w : warps) {
      for (const u32 passed = w.barriers_passed; runs(w) && w.barriers_passed == passed; issued++)
        Emulated{*code}.step(w, 0, access);
    }
  }
  return issued;
}

// Times `trips` trips of each warp of one block, after two that fill the instruction caches.
bool simulate_loop(const Code* code, const Cost* costs, const Card* card, const Launch* launch,
                   const int* entry, i64 entry_length, const int* loop, i64 loop_length, i64 trips,
                   i64 warps, Statistics* statistics, double* waits) {
  const AlongPath path{*code, {entry, entry + entry_length}, {loop, loop + loop_length}, 2};
  Cluster cluster(*card, costs, *launch, {1, 1, true, 0}, path, 1, warps);
  cluster.multiprocessors[0].caches().always_hit = true;
  cluster.start(1);
  if (!cluster.run(1, INFINITY).finished_blocks) return false;
  cluster.simulation.runner.trips = trips, cluster.simulation.waits = waits;
  cluster.start(1);
  *statistics = cluster.run(1, INFINITY);
  return statistics->finished_blocks;
}

// Runs a launch until `wanted` blocks have ended, or `limit` instructions have issued, on all the
// simulated SMs together. If that took fewer than `settled` cycles, it counts anew for as many
// more.
void simulate_launch(const Code* code, const Cost* costs, const Card* card, const Launch* launch,
                     const Neighbours* neighbours, i64 resident, i64 warps, i64 blocks, i64 wanted,
                     i64 settled, i64 limit, Statistics* statistics) {
  Cluster cluster(*card, costs, *launch, *neighbours, Emulated{*code}, resident, warps);
  // Blocks that are out of step are anywhere in the code. That matters once it outgrows a cache.
  const i64 spread = (neighbours->simulated > 1) * code->size() * resident * warps / 2;
  cluster.start(blocks, spread);
  cluster.run(1, limit, spread);
  *statistics = cluster.run(wanted, limit);
  if (statistics->finished_blocks && statistics->cycles < settled)
    *statistics = cluster.run(wanted, limit);
}
}
