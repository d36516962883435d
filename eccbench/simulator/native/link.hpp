// An SM's part of a connection that it shares with the other SMs.
#pragma once
#include <random>

#include "parameters.hpp"

// If the SMs are in step, all want the connection at once, and each gets its share and no more.
// Otherwise the others take their shares evenly, and this one has a small part in the common queue.
class Link {
 public:
  double busy = 0;

  Link(const Bandwidth& bandwidth, const Neighbours& neighbours)
      : bandwidth_(bandwidth), part_(neighbours.in_step ? 1 : 1.0 / neighbours.multiprocessors) {}

  // Gives the cycle in which the turn of these bytes comes.
  i64 carry(int bytes, i64 now) {
    const double lines = double(bytes) / LINE_BYTES, start = std::max<double>(now, port_free_);
    const double wait = std::max(queue_ - part_ * (start - last_), 0.0);
    queue_ = wait + part_ * lines * bandwidth_.shared, last_ = start;
    port_free_ = start + lines * bandwidth_.alone, busy += lines * bandwidth_.shared;
    // The others' requests come at random, so this one waits for a varying part of the mean.
    return start + wait * (part_ < 1 ? 2.0 * random_() / random_.max() : 1);
  }

 private:
  std::minstd_rand random_;
  Bandwidth bandwidth_;
  // The cycles of work that were in the queue at the `last` request.
  double part_, queue_ = 0, last_ = 0, port_free_ = 0;
};
