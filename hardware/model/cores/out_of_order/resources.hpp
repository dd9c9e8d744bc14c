#pragma once

#include <array>
#include <vector>

#include "support/settings.hpp"

namespace leaklab {

// A queue whose entries are taken in order, and each given back at a known cycle.
class Queue {
public:
  explicit Queue(u64 entries) : free_at_(entries) {}

  Cycle next_free() const { return free_at_[next_]; }
  Cycle free_after(u64 taken) const {
    return taken < free_at_.size() ? free_at_[(next_ + taken) % free_at_.size()] : never;
  }
  void take_until(Cycle released) {
    free_at_[next_] = released;
    if (++next_ == free_at_.size()) next_ = 0;
  }

private:
  std::vector<Cycle> free_at_;
  u64 next_ = 0;
};

// A stage that passes instructions in order, so many in each cycle.
struct Stage {
  Cycle now = 0;
  u32 used = 0;

  void wait_until(Cycle cycle) {
    if (cycle > now) now = cycle, used = 0;
  }
  Cycle pass(u32 width) {
    if (used++ == width) ++now, used = 1;
    return now;
  }
};

enum class Pipe : u8 { alu, multiplier, memory, fpu };

// The issue slots and the pipes that are taken in each of the cycles around now.
class Calendar {
public:
  explicit Calendar(const Settings &options)
      : width_(options.number("width")), pipes_{static_cast<u8>(options.number("alus")),
                                                static_cast<u8>(options.number("multipliers")),
                                                static_cast<u8>(options.number("memory_ports")),
                                                static_cast<u8>(options.number("fpus"))} {}

  // The first cycle from `ready` on that has room.
  [[gnu::always_inline]] Cycle book(Cycle ready, Pipe pipe) {
    for (;; ++ready) {
      Day &day = days_[ready % days_.size()];
      if (day.cycle != static_cast<u16>(ready / days_.size()))
        day = {static_cast<u16>(ready / days_.size()), 0, {}};
      u8 &used = day.used[static_cast<u8>(pipe)];
      if (day.issued == width_ || used == pipes_[static_cast<u8>(pipe)]) continue;
      ++day.issued, ++used;
      return ready;
    }
  }

private:
  struct Day {
    u16 cycle; // Its upper bits.
    u16 issued;
    std::array<u8, 4> used;
  };

  u16 width_;
  std::array<u8, 4> pipes_;
  std::array<Day, 2048> days_{};
};

} // namespace leaklab
