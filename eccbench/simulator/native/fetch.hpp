// The instruction caches: one for each scheduler, one that neighbouring SMs share, and one between
// that and L2, which more SMs share.
#pragma once
#include "line_cache.hpp"
#include "link.hpp"

class Fetch {
 public:
  static constexpr int PER_LINE = LINE_BYTES / INSTRUCTION_BYTES;

  Fetch(const Card& card, size_t instructions, const Neighbours& neighbours)
      : card_(card),
        lines_(instructions / PER_LINE + SECOND_AHEAD + THIRD_AHEAD + 2),
        first_(SCHEDULERS * neighbours.simulated,
               LineCache(card.fetch_bytes[0] / LINE_BYTES, card.fetch_bytes[0], lines_)),
        second_(card.fetch_bytes[1] / LINE_BYTES, 4, lines_),
        third_(card.fetch_bytes[2] / LINE_BYTES, 8, lines_),
        to_third_(card.fetch, neighbours),
        in_l2_(lines_, !neighbours.in_step) {}

  // Gives the cycle in which a scheduler has the line, and asks for the lines after it. The second
  // cache was `asked` for them no later than now.
  i64 line(int scheduler, i64 line, i64 now, i64 asked) {
    i64 arrives = 0;
    for (int i = 0; i <= SECOND_AHEAD; i++) {
      const i64 cycle = first_[scheduler].arrival(line + i, [&] {
        return std::max(turn(line + i, now) + card_.fetch_latency[0], from_second(line + i, asked));
      });
      if (i == 0) arrives = cycle;
    }
    return arrives;
  }

 private:
  // The lines that the first two caches ask for ahead of a warp, and those that the third adds.
  static constexpr int SECOND_AHEAD = 3, THIRD_AHEAD = 2;

  // The second cache gives one line at a time, to all schedulers that want it then.
  i64 turn(i64 line, i64 now) {
    if (std::exchange(last_line_, line) != line || last_turn_ + card_.fetch_interval < now)
      last_turn_ = std::max<double>(last_turn_ + card_.fetch_interval, now);
    return std::max<i64>(last_turn_, now);
  }

  i64 latency_of_l2(i64 line) {
    return std::exchange(in_l2_[line], true) ? card_.fetch_latency[2] : card_.dram_latency;
  }

  i64 from_second(i64 line, i64 now) {
    return second_.arrival(line, [&] {
      i64 from_l2 = 0;
      for (int i = THIRD_AHEAD; i >= 0; i--)
        from_l2 = third_.arrival(line + i, [&] { return now + latency_of_l2(line + i); });
      return std::max(to_third_.carry(LINE_BYTES, now) + card_.fetch_latency[1], from_l2);
    });
  }

  const Card& card_;
  size_t lines_;
  std::vector<LineCache> first_;
  LineCache second_, third_;
  Link to_third_;
  // The code comes from DRAM at first. That counts only in a launch that is timed from its start.
  std::vector<char> in_l2_;
  i64 last_line_ = -1;
  double last_turn_ = 0;
};
