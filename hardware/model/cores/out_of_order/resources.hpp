#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "isa/units.hpp"

namespace leaklab {

// A queue whose entries are taken in order, and each given back at a stated cycle.
class Queue {
public:
  explicit Queue(u64 entries) : free_at_(entries), next_(free_at_.data()), all_(entries) {}
  Queue(const Queue &) = delete;

  [[gnu::always_inline]] Cycle free_after(u64 taken) const {
    if (taken >= free_at_.size()) return never;
    const u64 index = next_ - free_at_.data() + taken;
    return free_at_[index < free_at_.size() ? index : index - free_at_.size()];
  }
  [[gnu::always_inline]] Cycle next_free() const { return *next_; }
  // Returns the cycle from which the next entry is free.
  [[gnu::always_inline]] Cycle take_until(Cycle released) {
    *next_ = released;
    if (++next_ == std::to_address(free_at_.end())) next_ = free_at_.data();
    return *next_;
  }
  // Leaves this thread an equal share among so many, and remembers its youngest entries.
  void share_among(u64 threads) {
    std::rotate(free_at_.data(), next_, std::to_address(free_at_.end()));
    std::ranges::reverse(free_at_);
    free_at_.resize(all_ / threads);
    std::ranges::reverse(free_at_);
    next_ = free_at_.data();
  }

private:
  std::vector<Cycle> free_at_;
  Cycle *next_;
  u64 all_;
};

// A queue whose entries are given back in any order. It counts how many leave in each cycle, and
// adds those up only when it seems to be full.
class IssueQueue {
public:
  explicit IssueQueue(u64 entries)
      : size_(entries), all_(entries), free_(static_cast<i64>(entries)) {}

  [[gnu::always_inline]] bool seems_full() const { return free_ <= 0; }
  // The first cycle from `now` on at which an entry is free, or `until` if that comes first.
  [[gnu::always_inline]] Cycle find(Cycle now, Cycle until = never) {
    return seems_full() ? wait(now, until) : now;
  }
  [[gnu::always_inline]] void take() { --free_; }
  [[gnu::always_inline]] void release(Cycle at, Cycle now) {
    if (at - counted_ >= cycles) [[unlikely]] {
      count_until(now);
      at = std::clamp(at, counted_, counted_ + cycles - 1);
    }
    ++leaving_[at % cycles];
  }
  // Whether one more would fill it. It is slow, and changes nothing.
  bool is_full_at(Cycle now) const {
    i64 free = free_;
    for (Cycle at = now; at + cycles > now && at + 1 > counted_ && free <= 1; --at)
      free += leaving_[at % cycles];
    return free <= 1;
  }
  void share_among(u64 threads) {
    free_ -= static_cast<i64>(std::exchange(size_, all_ / threads));
    free_ += static_cast<i64>(size_);
  }

private:
  static constexpr u64 cycles = 4096;

  // The last cycle stays open, because more may leave in it.
  [[gnu::always_inline]] void count_until(Cycle now) {
    if (now < counted_) return;
    i64 left = 0;
    for (Cycle at = now - std::min(now - counted_, cycles - 1); at <= now; ++at)
      left += std::exchange(leaving_[at % cycles], 0);
    free_ += left;
    counted_ = now;
  }
  [[gnu::noinline]] Cycle wait(Cycle now, Cycle until) {
    count_until(std::min(now, until));
    i64 free = free_;
    Cycle at = counted_;
    while (free <= 0 && at < until) {
      u64 four = 1;
      if ((at + 1) % 4 == 0 && at + 4 <= until) std::memcpy(&four, &leaving_[(at + 1) % cycles], 8);
      if (four == 0)
        at += 4;
      else
        free += std::exchange(leaving_[++at % cycles], 0);
    }
    free_ = free, counted_ = at;
    return std::max(now, at);
  }

  u64 size_, all_;
  i64 free_; // Without those that have left since `counted_`.
  Cycle counted_ = 0;
  std::array<u16, cycles> leaving_{};
};

// A stage that passes instructions in order, so many in each cycle. It keeps its next free place as
// a cycle with a binary fraction, which spares the host a branch for each instruction.
class Stage {
public:
  static constexpr u64 one = 1 << 16; // A whole cycle.

  explicit Stage(u64 width) : step_((one + width - 1) / width) {}

  // `cycle` is neither `never` nor a future.
  [[gnu::always_inline]] void wait_until(Cycle cycle) { place_ = std::max(place_, cycle * one); }
  // Returns how long it waited, with the fraction.
  [[gnu::always_inline]] u64 stall_until(Cycle cycle) {
    const u64 before = place_;
    wait_until(cycle);
    return place_ - before;
  }
  void wait_until_perhaps_never(Cycle cycle) { wait_until(std::min(cycle, never / one)); }
  [[gnu::always_inline]] Cycle next() const { return place_ / one; }
  [[gnu::always_inline]] Cycle next_unused_cycle() const { return (place_ + one - 1) / one; }
  [[gnu::always_inline]] Cycle pass() { return std::exchange(place_, place_ + step_) / one; }
  void take_back() { place_ -= step_; }

private:
  friend class FrontEnd;

  u64 place_ = 0;
  u64 step_;
};

// A multiplier divides too, and takes nothing else meanwhile.
enum class Pipe : u8 { alu, multiplier, memory, fpu_adder, fpu_multiplier };

constexpr Pipe pipe_of(Unit unit) {
  if (unit <= Unit::divider) return Pipe::multiplier;
  return unit == Unit::fpu_adder ? Pipe::fpu_adder : Pipe::fpu_multiplier;
}

// Of the two pipes that divide.
constexpr u8 divider_of(Pipe pipe) { return pipe == Pipe::multiplier ? 0 : 1; }

class BackEnd;

// The issue slots and the pipes that are taken in each of the cycles around now, by either thread.
class IssueSlots {
public:
  explicit IssueSlots(const Settings &options) {
    unsigned byte = tag_bits / 8;
    for (const char *limit :
         {"width", "alus", "multipliers", "memory_ports", "fpus", "multipliers"})
      empty_ |= (127 - options.number(limit)) << 8 * byte++;
    cycles_.fill(Counts{empty_});
  }

  // The first cycle from `ready` on that has room.
  [[gnu::always_inline]] Cycle first_free(Cycle ready, Pipe pipe) const {
    while (!fits(counts_in(ready), pipe)) ++ready;
    return ready;
  }
  [[gnu::always_inline]] Cycle reserve(Cycle ready, Pipe pipe) {
    u64 counts = counts_in(ready);
    while (!fits(counts, pipe)) counts = counts_in(++ready);
    cycles_[ready % size] = Counts{counts + one_slot + one_of(pipe)};
    return ready;
  }
  // Keeps a pipe that was reserved at `issued` for the rest of so many cycles.
  void hold(Cycle issued, Pipe pipe, Cycle cycles) {
    for (Cycle at = issued + 1; at < issued + std::min<Cycle>(cycles, size / 2); ++at)
      cycles_[at % size] = Counts{counts_in(at) + one_of(pipe)};
  }
  // The thread whose division was booked last, or null.
  const BackEnd *&last_to_divide(Pipe pipe) { return last_to_divide_[divider_of(pipe)]; }

private:
  // A cycle's upper bits, and then a byte each for the slots and the pipes. A byte starts so high
  // that one too many sets its top bit.
  enum class Counts : u64 {};
  static constexpr u64 size = 2048, tag_bits = 16, one_slot = u64{1} << tag_bits;

  [[gnu::always_inline]] static u64 one_of(Pipe pipe) {
    return one_slot << 8 * (1 + static_cast<u8>(pipe));
  }
  [[gnu::always_inline]] static bool fits(u64 counts, Pipe pipe) {
    const u64 more = one_slot + one_of(pipe);
    return ((counts + more) & more << 7) == 0;
  }
  [[gnu::always_inline]] u64 counts_in(Cycle cycle) const {
    const auto counts = static_cast<u64>(cycles_[cycle % size]);
    const auto tag = static_cast<u16>(cycle / size);
    return static_cast<u16>(counts) == tag ? counts : empty_ + tag;
  }

  u64 empty_ = 0;
  std::array<Counts, size> cycles_;
  std::array<const BackEnd *, 2> last_to_divide_{};
};

} // namespace leaklab
