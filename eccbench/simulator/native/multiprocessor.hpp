// One SM, cycle by cycle. docs/prediction.md describes the model.
#pragma once
#include "fetch.hpp"
#include "priorities.hpp"
#include "runners.hpp"
#include "shared_units.hpp"

struct Scheduler {
  Priorities priorities;
  // The warp that issued last, and whether it yielded.
  Slot* current = nullptr;
  bool yielded = false;
  Dispatch dispatch;
  // The clock stands still while the scheduler is frozen.
  i64 clock = 0, unit_free[UNITS] = {}, branch_free = 0;
  // The last cycle that it has accounted for, and the next in which it may have something to do.
  i64 accounted = 0, wakes = 0;
  // When each instruction leaves the queue of the special-function unit.
  std::deque<i64> special;
};

// What the simulated SMs have in common.
template <class Runner>
struct Simulation {
  const Card& card;
  const Launch& launch;
  Neighbours neighbours;
  Runner runner;
  std::vector<Timed> timed;
  Fetch fetch{card, timed.size(), neighbours};
  i64 now = 0, next_block = 0, blocks = 0;
  Statistics statistics{};
  // If set, this gets the first scheduler's waits: for each instruction, the cycles by cause.
  double* waits = nullptr;
};

template <class Runner>
class Multiprocessor {
 public:
  Multiprocessor(Simulation<Runner>& simulation, int number, int resident_blocks,
                 int warps_per_block)
      : simulation_(simulation),
        number_(number),
        shared_units_(card_, {card_, simulation.launch, simulation.neighbours,
                              resident_blocks * warps_per_block,
                              i64(resident_blocks * simulation.launch.shared_bytes)}),
        blocks_(resident_blocks),
        slots_(resident_blocks * warps_per_block) {
    for (int i = slots_.size() - 1; i >= 0; i--) {
      slots_[i].number = i, slots_[i].block = &blocks_[i / warps_per_block];
      schedulers_[i % SCHEDULERS].priorities.order.push_back(&slots_[i]);
    }
  }

  DataCaches& caches() { return shared_units_.caches; }

  // Starts the launch's next block, if there is one, in that place and no earlier than `cycle`.
  void start_block(int place, i64 cycle) {
    start_block(blocks_[place]);
    for (Slot& slot : slots_) {
      if (slot.block == &blocks_[place]) slot.fetched = cycle;
    }
  }

  // Does the present cycle, and gives the next in which it may have something to do.
  i64 step() {
    if (!shared_units_.idle()) shared_units_.serve(now_, statistics_);
    for (Scheduler& scheduler : schedulers_) {
      if (scheduler.wakes <= now_) step(scheduler);
    }
    i64 next = shared_units_.idle() ? NEVER : now_ + 1;
    for (const Scheduler& scheduler : schedulers_) next = std::min(next, scheduler.wakes);
    return next;
  }

  // Adds to the statistics what it has not counted yet.
  void account() {
    for (Scheduler& scheduler : schedulers_) sleep_through(scheduler, now_);
    statistics_.l2_cycles += std::max(std::exchange(caches().l2_reads.busy, 0),
                                      std::exchange(caches().l2_writes.busy, 0));
    statistics_.dram_cycles += std::exchange(caches().dram.busy, 0);
  }

 private:
  // A warp issues for so many cycles after a block barrier before it waits.
  static constexpr i64 RUN_ON_CYCLES = 6;
  // A warp gets a line of instructions at most so often.
  static constexpr i64 LINE_CYCLES = 3;

  void start_block(BlockState& place) {
    if (simulation_.next_block == simulation_.blocks) return;
    place = {{u32(simulation_.next_block++),
              std::vector<unsigned char>(simulation_.launch.shared_bytes)}};
    for (Slot& slot : slots_) {
      if (slot.block != &place) continue;
      slot.warp.emplace(simulation_.launch, place.block, place.warps++ * LANES);
      slot.barrier_round = 0, slot.line = -1, slot.fetched = now_;
      simulation_.runner.start(*slot.warp, slot.number);
    }
    wake_all();
  }

  void end_warp(Slot& slot) {
    slot.warp.reset();
    BlockState& block = *slot.block;
    if (--block.warps) return complete_round_if_all_arrived(block, now_);
    statistics_.finished_blocks++, statistics_.issued_by_finished += block.issued;
    start_block(block);
  }

  void complete_round_if_all_arrived(BlockState& block, i64 cycle) {
    if (!block.arrived || block.arrived < block.warps) return;
    block.arrived = 0, block.rounds++, block.completed = cycle;
    wake_all();
  }

  void wake_all() {
    for (Slot& slot : slots_) slot.waits_until = 0;
    for (Scheduler& s : schedulers_) s.wakes = std::max(now_, s.accounted + 1);
  }

  // Accounts for the idle cycles up to and including `cycle`.
  void sleep_through(Scheduler& s, i64 cycle) {
    const i64 cycles = cycle - s.accounted;
    if (cycles <= 0) return;
    s.accounted = cycle, s.clock += cycles, s.dispatch.clock += cycles;
    count_idle(s, cycles);
  }

  void freeze(Scheduler& s, size_t at, Wait cause, i64 cycles) {
    s.accounted += cycles, statistics_.idle[cause] += cycles;
    // The cycles are noted for the instruction that causes them.
    if (waits_ && &s == schedulers_) waits_[at * WAITS + cause] += cycles;
  }

  // An idle cycle counts for the first warp that does not wait at a barrier.
  void count_idle(const Scheduler& s, i64 cycles) {
    const auto causes = [](const Slot* slot) {
      return slot && slot->warp && slot->wait < READY && slot->wait != BARRIER;
    };
    const auto other = std::ranges::find_if(s.priorities.order, causes);
    statistics_.idle[causes(s.current)                   ? s.current->wait
                     : other != s.priorities.order.end() ? (*other)->wait
                                                         : BARRIER] += cycles;
  }

  void note_waits(const Scheduler& s, const Slot* issuing) {
    for (const Slot* slot : s.priorities.order) {
      const Wait cause = slot->wait == READY ? OTHER_WARP : slot->wait;
      if (slot != issuing && slot->warp) waits_[slot->warp->path.at * WAITS + cause]++;
    }
  }

  // Gives why the warp cannot issue, and the first cycle in which that may change.
  std::pair<Wait, i64> check(const Scheduler& s, const Slot& slot) const {
    if (slot.stalled_until > s.clock) return {STALL_COUNT, now_ + slot.stalled_until - s.clock};
    if (slot.held_until > now_) return {BRANCH, slot.held_until};
    if (slot.fetched > now_) return {FETCH, slot.fetched};
    const Instruction& in = code_[slot.warp->path.at];
    const Timed& timed = simulation_.timed[slot.warp->path.at];
    for (unsigned rest = in.waits; rest; rest &= rest - 1) {
      const auto& board = slot.scoreboards[std::countr_zero(rest)];
      if (board.queued || board.clears > now_)
        return {board.misses ? MEMORY : SCOREBOARD, board.clears};
    }
    // Past a barrier, a warp runs on for a few cycles, and then through any arithmetic.
    const bool early = now_ < slot.barrier_arrival + RUN_ON_CYCLES && in.op != Op::BAR;
    if (early ? in.space != Space::NONE || in.op == Op::B2R
              : !slot.runs_on || !timed.is_arithmetic()) {
      if (slot.block->rounds < slot.barrier_round) return {BARRIER, NEVER};
      const i64 opens = slot.block->completed + card_.barrier_latency;
      if (!early && slot.block->rounds == slot.barrier_round && opens > now_)
        return {BARRIER, opens};
    }
    if (timed.cost.either_multiplier &&
        std::min(s.unit_free[FP32], s.unit_free[MULTIPLIER]) > s.clock)
      return {BUSY_UNIT, 0};
    for (const Unit unit : timed.units) {
      const i64 left = s.unit_free[unit] - s.clock;
      if (left > 0 && !(unit == FP64 && timed.is_matrix())) return {BUSY_UNIT, now_ + left};
    }
    if (in.op == Op::BRA && s.branch_free > s.clock) return {BRANCH, 0};
    if (timed.queued == SPECIAL) {
      if (i64(s.special.size()) >= card_.special_entries && s.special.front() > now_)
        return {QUEUE, s.special.front()};
    } else if (timed.queued != UNITS && shared_units_.full(&s - schedulers_)) {
      return {QUEUE, 0};
    }
    return {READY, 0};
  }

  // One cycle of a scheduler.
  void step(Scheduler& s) {
    const bool observed = waits_ && &s == schedulers_;
    sleep_through(s, now_ - 1);
    s.accounted++, s.clock++, s.dispatch.clock++;
    i64 idle_until = NEVER;
    const auto ready = [&](Slot* slot) {
      if (!slot->warp) return false;
      if (slot->waits_until <= now_) std::tie(slot->wait, slot->waits_until) = check(s, *slot);
      idle_until = std::min(idle_until, slot->waits_until);
      return slot->wait == READY;
    };
    // The scheduler stays with a warp that has not yielded. Only a yield changes the order of the
    // others.
    Slot* chosen = s.current && !s.yielded && ready(s.current) ? s.current : nullptr;
    if (s.yielded) s.priorities.sort(s.clock);
    for (Slot* slot : s.priorities.order) {
      if (chosen && !observed) break;
      if (ready(slot) && !chosen) chosen = slot;
    }
    if (observed) note_waits(s, chosen);
    chosen ? issue(s, *chosen) : count_idle(s, 1);
    s.wakes = chosen || (observed && idle_until != NEVER) ? s.accounted + 1 : idle_until;
  }

  void issue(Scheduler& s, Slot& slot) {
    Warp& warp = *slot.warp;
    const size_t at = warp.path.at;
    const Instruction& in = code_[at];
    const Timed& timed = simulation_.timed[at];
    Access access;
    simulation_.runner.step(warp, slot.number, access);
    statistics_.issued++, slot.block->issued++;
    s.current = &slot, s.yielded = in.yields;
    s.priorities.charge(slot, s.clock);
    slot.stalled_until = s.clock + std::max(in.stall, 1 + in.yields);

    occupy_units(s, timed);
    dispatch(s, slot, at);
    if (in.op == Op::BAR && warp.active) arrive(slot, in);
    if (timed.queued == LOAD_STORE || timed.queued == ADDRESS) {
      shared_units_.enqueue(slot, in, timed, access, now_);
    } else if (timed.cost.latency) {
      const i64 start = timed.queued == SPECIAL ? enter_special_unit(s, timed.cost) : now_;
      slot.signal(in, start + timed.cost.latency, start + timed.cost.read_latency);
    }

    if (!warp.path.lanes || warp.path.at >= code_.size()) return end_warp(slot);
    const bool jumps = warp.path.at != at + 1;
    const i64 redirect = jumps ? card_.branch_latency : 0;
    if (jumps || i64(warp.path.at / Fetch::PER_LINE) != slot.line) fetch(s, slot, in, redirect);
    slot.held_until = now_ + std::max(redirect, timed.cost.holds_warp);
    if (jumps) s.branch_free = s.clock + card_.branch_interval;
  }

  // Gets the line that follows the instruction. Unless that depends on a register or a predicate,
  // it was asked for when the warp entered its present line.
  void fetch(const Scheduler& s, Slot& slot, const Instruction& in, i64 redirect) {
    const bool certain =
        !redirect || (in.op != Op::RET && in.guard.index == PT && !in.predicate_count);
    const i64 wanted = now_ + redirect, asked = certain ? slot.fetched : wanted;
    slot.line = slot.warp->path.at / Fetch::PER_LINE;
    const i64 arrives =
        simulation_.fetch.line(number_ * SCHEDULERS + (&s - schedulers_), slot.line, wanted, asked);
    slot.fetched = std::max({arrives, wanted, redirect ? 0 : slot.fetched + LINE_CYCLES});
  }

  void occupy_units(Scheduler& s, const Timed& timed) {
    for (const Unit unit : timed.units) {
      s.unit_free[unit] = s.clock + timed.cost.busy[unit];
      if (unit != FP64 || !timed.is_matrix()) statistics_.busy[unit] += timed.cost.busy[unit];
    }
    if (const i64 cycles = timed.cost.either_multiplier) {
      const Unit unit = s.unit_free[FP32] > s.clock ? MULTIPLIER : FP32;
      s.unit_free[unit] = s.clock + cycles, statistics_.busy[unit] += cycles;
    }
  }

  // Gives the cycle in which the unit takes the instruction.
  i64 enter_special_unit(Scheduler& s, const Cost& cost) {
    const i64 start = std::max(now_, s.unit_free[SPECIAL]);
    s.unit_free[SPECIAL] = start + cost.busy[SPECIAL],
    statistics_.busy[SPECIAL] += cost.busy[SPECIAL];
    if (i64(s.special.size()) >= card_.special_entries) s.special.pop_front();
    s.special.push_back(start + cost.read_latency - card_.register_interval);
    return start;
  }

  void dispatch(Scheduler& s, Slot& slot, size_t at) {
    const Instruction& in = code_[at];
    const Timed& timed = simulation_.timed[at];
    Dispatch& pipeline = s.dispatch;
    const bool wide = timed.cost.freeze && slot.warp->active,
               at_once = timed.queued == UNITS && !timed.is_matrix();
    if (!at_once)
      return pipeline.read_later(timed.reads, !timed.is_matrix()),
             void(pipeline.find_slot(timed.cost, false));
    freeze(s, at, BANKS, pipeline.read_registers(timed.reads, slot.number, slot.stored));
    // A wide multiply takes its factors from the register file, and not from a bypass.
    i64 early = 0;
    for (int i = 0; i < 2 && wide; i++) {
      if (in.sources[i].index < RZ)
        early = std::max(early, slot.stored[in.sources[i].index] - pipeline.clock);
    }
    pipeline.clock += early;
    const bool writes = in.result.index < RZ;
    freeze(s, at, DATA_PATH,
           early + pipeline.find_slot(timed.cost, writes && !timed.cost.busy[FP64]));
    freeze(s, at, WIDE_MULTIPLY, wide ? timed.cost.freeze : 0);
    if (wide) pipeline.hold(timed.reads, timed.cost.freeze);
    if (!writes) return;
    slot.stored[in.result.index] = pipeline.clock + card_.low_factor_latency;
    slot.stored[in.result.index + in.has(Mod::WIDE)] = pipeline.clock + card_.factor_latency;
  }

  void arrive(Slot& slot, const Instruction& in) {
    barrier_free_ = std::max(barrier_free_, now_) + card_.barrier_interval;
    if (!in.has(Mod::ARV)) slot.barrier_round = slot.block->rounds + 1, slot.barrier_arrival = now_;
    slot.runs_on = in.has(Mod::DEFER_BLOCKING);
    slot.block->arrived++;
    complete_round_if_all_arrived(*slot.block, barrier_free_);
  }

  Simulation<Runner>& simulation_;
  const Card& card_ = simulation_.card;
  const std::vector<Instruction>& code_ = simulation_.runner.code;
  const i64& now_ = simulation_.now;
  Statistics& statistics_ = simulation_.statistics;
  double*& waits_ = simulation_.waits;
  int number_;
  SharedUnits shared_units_;
  std::vector<BlockState> blocks_;
  std::vector<Slot> slots_;
  Scheduler schedulers_[SCHEDULERS];
  i64 barrier_free_ = 0;
};
