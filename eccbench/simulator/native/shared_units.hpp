// The units that the four schedulers share, each scheduler through a queue of its own.
#pragma once
#include <deque>
#include <span>

#include "banks.hpp"
#include "data_caches.hpp"
#include "slots.hpp"

class SharedUnits {
 public:
  DataCaches caches;

  SharedUnits(const Card& card, DataCaches caches) : caches(std::move(caches)), card_(card) {}

  bool idle() const { return !requests_; }
  bool full(int scheduler) const { return i64(queues_[scheduler].size()) >= card_.queue_entries; }

  void enqueue(Slot& slot, const Instruction& in, const Timed& timed, const Access& access,
               i64 now) {
    const u32 active = slot.warp->active;
    const bool addressed = access.space != Space::NONE && active;
    const i64 passes = addressed ? bank_passes(in, access, active) : 1,
              step = card_.register_interval;
    const i64 registers = active ? timed.reads.size() : 0, interval = timed.cost.busy[timed.queued];
    Request request{.slot = &slot,
                    .in = &in,
                    .unit = timed.queued,
                    .port_cycles = step * std::max(registers, passes),
                    .unit_cycles = interval * std::max(passes, registers - 1),
                    .latency = timed.cost.latency + step * registers +
                               (in.matrices ? 0 : in.result.registers - 1),
                    .read_latency = timed.cost.read_latency + step * registers};
    request.latency +=
        (access.space == Space::CONSTANT ? card_.constant_replay : step) * (passes - 1);
    if (addressed && (access.space == Space::GLOBAL || access.space == Space::LOCAL)) {
      const i64 done = caches.access(in, access, active, slot.number, now);
      // As many stores can be on their way as L2's latency covers.
      in.op == Op::ST ? request.holds_until = done - card_.l2_latency : request.missed_until = done;
    }
    request.number = made_++;
    count(request, 1);
    queues_[slot.number % SCHEDULERS].push_back(request);
  }

  // One cycle, in which each unit takes the oldest request that can reach it.
  void serve(i64 now, Statistics& statistics) {
    int order[SCHEDULERS], found = 0;
    for (int s = 0; s < SCHEDULERS; s++) {
      if (queues_[s].empty() || port_free_[s] > now) continue;
      int at = found++;
      for (; at > 0 && queues_[order[at - 1]].front().number > queues_[s].front().number; at--)
        order[at] = order[at - 1];
      order[at] = s;
    }
    for (const int scheduler : std::span(order, found)) {
      auto& queue = queues_[scheduler];
      if (unit_free_[queue.front().unit] > now) continue;
      const Request r = queue.front();
      queue.pop_front(), count(r, -1);
      port_free_[scheduler] = now + r.port_cycles,
      unit_free_[r.unit] = std::max(now + r.unit_cycles, r.holds_until);
      statistics.busy[r.unit] += SCHEDULERS * r.unit_cycles;
      // The latencies count from an issue in the cycle before.
      const i64 hit = now - 1 + r.latency;
      r.slot->signal(*r.in, std::max(hit, r.missed_until), now - 1 + r.read_latency,
                     r.missed_until > hit);
    }
  }

 private:
  struct Request {
    Slot* slot;
    const Instruction* in;
    Unit unit;
    // For how long it holds its scheduler's path to the unit, and the unit itself.
    i64 port_cycles, unit_cycles;
    i64 latency, read_latency, missed_until = 0, holds_until = 0, number = 0;
  };

  void count(const Request& request, int change) {
    requests_ += change;
    request.slot->scoreboards[request.in->write_scoreboard].queued += change;
    request.slot->scoreboards[request.in->read_scoreboard].queued += change;
  }

  const Card& card_;
  std::deque<Request> queues_[SCHEDULERS];
  i64 port_free_[SCHEDULERS] = {}, unit_free_[UNITS] = {};
  i64 made_ = 0;
  int requests_ = 0;
};
