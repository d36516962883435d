// The order in which a scheduler prefers its warps.
#pragma once
#include "slots.hpp"

// A warp pays a credit for each instruction, a few cycles after it has issued it. When a warp
// cannot pay, each keeps half of its credits and gets new ones.
class Priorities {
 public:
  std::vector<Slot*> order;

  void charge(Slot& slot, i64 cycle) {
    settle(cycle);
    charges_[made_++ % charges_.size()] = {&slot, cycle + DELAY_CYCLES};
  }

  // The warp with the most credits comes first, and among equals the one with the highest number.
  void sort(i64 cycle) {
    settle(cycle);
    const auto rank = [](const Slot* slot) { return slot->credits << 8 | slot->number; };
    for (size_t i = 1; i < order.size(); i++) {
      for (size_t at = i; at && rank(order[at]) > rank(order[at - 1]); at--)
        std::swap(order[at], order[at - 1]);
    }
  }

 private:
  static constexpr int CREDITS = 8, DELAY_CYCLES = 6;

  void settle(i64 cycle) {
    for (; paid_ < made_ && charges_[paid_ % charges_.size()].due <= cycle; paid_++) {
      if (int& credits = charges_[paid_ % charges_.size()].slot->credits) {
        credits--;
      } else {
        for (Slot* slot : order) slot->credits = slot->credits / 2 + CREDITS;
      }
    }
  }

  struct Charge {
    Slot* slot;
    i64 due;
  };
  std::array<Charge, std::bit_ceil(DELAY_CYCLES + 1u)> charges_;
  size_t made_ = 0, paid_ = 0;
};
