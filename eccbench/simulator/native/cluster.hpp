// The simulated SMs: one, or the two that share an instruction cache.
#pragma once
#include "multiprocessor.hpp"

template <class Runner>
class Cluster {
 public:
  Simulation<Runner> simulation;
  std::deque<Multiprocessor<Runner>> multiprocessors;

  Cluster(const Card& card, const Cost* costs, const Launch& launch, const Neighbours& neighbours,
          Runner runner, int resident_blocks, int warps_per_block)
      : simulation{card, launch, neighbours, runner, with_costs(runner.code, costs)},
        resident_blocks_(resident_blocks) {
    for (int number = 0; number < neighbours.simulated; number++)
      multiprocessors.emplace_back(simulation, number, resident_blocks, warps_per_block);
  }

  // The first blocks start at scattered times within `spread` cycles.
  void start(i64 blocks, i64 spread = 0) {
    simulation.next_block = 0, simulation.blocks = blocks;
    for (int place = 0; place < resident_blocks_; place++) {
      for (auto& sm : multiprocessors)
        sm.start_block(place,
                       simulation.now + u32(simulation.next_block * 0x9e3779b1) * 0x1p-32 * spread);
    }
  }

  // Runs until `wanted` more blocks have ended, until `limit` instructions have issued, or until
  // nothing happens before the cycle `until`. Gives what it has counted in that time, as the mean
  // of the SMs.
  Statistics run(i64 wanted, double limit, i64 until = NEVER) {
    Statistics& counted = simulation.statistics = {};
    const i64 start = simulation.now;
    for (i64 next = start;
         next < until && counted.finished_blocks < wanted && counted.issued < limit;) {
      simulation.now = std::max(simulation.now + 1, std::exchange(next, NEVER));
      for (auto& sm : multiprocessors) next = std::min(next, sm.step());
    }
    for (auto& sm : multiprocessors) sm.account();
    auto numbers = std::bit_cast<std::array<double, sizeof counted / sizeof(double)>>(counted);
    for (double& number : numbers) number /= multiprocessors.size();
    Statistics mean = std::bit_cast<Statistics>(numbers);
    mean.cycles = simulation.now - start;
    return mean;
  }

 private:
  static std::vector<Timed> with_costs(const std::vector<Instruction>& code, const Cost* costs) {
    std::vector<Timed> timed;
    for (const Instruction& in : code) timed.emplace_back(in, *costs++);
    return timed;
  }

  int resident_blocks_;
};
