// A set-associative cache of lines.
#pragma once
#include <utility>

#include "parameters.hpp"

class LineCache {
 public:
  struct Line {
    i64 number = -1, used = -1, arrives = 0;
    // These have a bit for each sector.
    unsigned present = 0, written = 0;
  };

  // The lines are numbered from 0 to below `numbers`.
  LineCache(i64 capacity, i64 ways, size_t numbers)
      : ways_(std::clamp<i64>(ways, 1, capacity)), lines_(capacity), place_of_(numbers, -1) {}

  // Gives the line, which is empty if it was missing. `drop` then gets the one that had its place.
  template <class Drop>
  Line& use(i64 number, Drop drop) {
    if (place_of_[number] < 0) {
      // Lines that follow each other fill all sets, in an order that depends on the higher bits.
      const u64 sets = lines_.size() / ways_, hash = u32(number / sets * 0x9e3779b1) >> 16;
      const u64 set = std::has_single_bit(sets) ? (number ^ hash) % sets : (number + hash) % sets;
      const auto oldest = victim(lines_.begin() + set * ways_);
      if (oldest->number >= 0) place_of_[oldest->number] = -1, drop(*oldest);
      place_of_[number] = oldest - lines_.begin();
      *oldest = {number};
    }
    Line& line = lines_[place_of_[number]];
    line.used = clock_++;
    return line;
  }

  // Gives the cycle in which a whole line is there. `fill` gives that for one that is missing.
  template <class Fill>
  i64 arrival(i64 number, Fill fill) {
    Line& line = use(number, [](const Line&) {});
    if (!std::exchange(line.present, 1)) line.arrives = fill();
    return line.arrives;
  }

 private:
  using Place = std::vector<Line>::iterator;

  // A small set is halved again and again, and the half with the latest use is kept (pseudo-LRU).
  Place victim(Place set) const {
    if (ways_ > 16) return std::ranges::min_element(set, set + ways_, {}, &Line::used);
    for (i64 ways = ways_; ways > 1; ways /= 2) {
      if (std::ranges::max_element(set, set + ways, {}, &Line::used) < set + ways / 2)
        set += ways / 2;
    }
    return set;
  }

  i64 ways_, clock_ = 0;
  std::vector<Line> lines_;
  std::vector<int> place_of_;
};
