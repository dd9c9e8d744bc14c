#pragma once

#include <algorithm>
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

// A queue whose entries are given back in any order. While it has room it only notes their cycles.
// Once it is nearly full it keeps them as a heap, until it has emptied again.
class Pool {
public:
  explicit Pool(u64 entries) : free_at_(entries) {}

  // The first cycle from `now` on at which an entry is free.
  [[gnu::always_inline]] Cycle find(Cycle now) {
    return taken_ < free_at_.size() ? now : make_room(now);
  }
  [[gnu::always_inline]] void take_until(Cycle released) {
    if (taken_ < free_at_.size())
      free_at_[taken_++] = released;
    else
      replace_earliest(released);
  }

private:
  Cycle make_room(Cycle now) {
    if (heap_turns_ == 0) {
      taken_ = 0;
      for (const Cycle at : free_at_) free_at_[taken_] = at, taken_ += at > now ? 1 : 0;
      if (taken_ < free_at_.size() - free_at_.size() / 8) return now;
      std::fill(free_at_.begin() + static_cast<i64>(taken_), free_at_.end(), 0);
      std::make_heap(free_at_.begin(), free_at_.end(), std::greater{});
      heap_turns_ = 8 * (taken_ = free_at_.size());
    }
    return std::max(now, free_at_.front());
  }

  void replace_earliest(Cycle released) {
    u64 hole = 0;
    for (u64 child = 1; child < taken_; hole = child, child = 2 * hole + 1) {
      child += free_at_[std::min(child + 1, taken_ - 1)] < free_at_[child] ? 1 : 0;
      if (free_at_[child] >= released) break;
      free_at_[hole] = free_at_[child];
    }
    free_at_[hole] = released;
    --heap_turns_;
  }

  std::vector<Cycle> free_at_;
  u64 taken_ = 0;
  u64 heap_turns_ = 0;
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

enum class Pipe : u8 { alu, multiplier, memory, fpu_adder, fpu_multiplier };

// The issue slots and the pipes that are taken in each of the cycles around now.
class Calendar {
public:
  explicit Calendar(const Settings &options)
      : width_(options.number("width")), pipes_{static_cast<u8>(options.number("alus")),
                                                static_cast<u8>(options.number("multipliers")),
                                                static_cast<u8>(options.number("memory_ports")),
                                                static_cast<u8>(options.number("fpus")),
                                                static_cast<u8>(options.number("multipliers"))} {}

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
    u8 issued;
    std::array<u8, 5> used;
  };

  u8 width_;
  std::array<u8, 5> pipes_;
  std::array<Day, 2048> days_{};
};

} // namespace leaklab
