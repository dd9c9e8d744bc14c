#pragma once

// Fetch holds one line, and asks for the next only as it leaves that.

#include "cores/out_of_order/pipeline.hpp"

namespace leaklab {

constexpr bool is_last_in_line(u64 pc) { return pc % line_size == line_size - 2; }
constexpr bool are_both_lines(u64 line) { return line / both_lines == 1; }

// Whether fetch is sure to have all of the instruction.
[[gnu::always_inline]] inline bool can_fetch(const Timeline &timeline, u64 pc) {
  return pc >> line_bits == timeline.line && !is_last_in_line(pc);
}

// These three move `at` on from when a line is asked for to when the instruction can be fetched, or
// set it to 0 if they need none. They return false if fetch faults.
[[gnu::always_inline]] inline bool Pipeline::request_line(Timeline &timeline, u64 pc,
                                                          Translation &space, Cycle &at) {
  PhysicalAddress physical{};
  if (!space.translate<may_execute>(pc, physical)) return false;
  timeline.page = guest_.page(pc, space);
  timeline.line = pc >> line_bits;
  const bool speculative = back_.value(timeline.branches_resolved) > at;
  at = port_.fetch(pc, physical, at, speculative) + port_.caches.l1i.latency - 1;
  return true;
}

[[gnu::always_inline]] inline bool Pipeline::request_lines(Timeline &timeline, u64 pc,
                                                           Translation &space, Cycle &at) {
  if (!is_last_in_line(pc) && !are_both_lines(timeline.line)) [[likely]]
    return request_line(timeline, pc, space, at);
  Cycle ready = at; // The copy lets `at` stay in the host's registers.
  const bool is_fetched = request_at_boundary(timeline, pc, space, ready);
  return at = ready, is_fetched;
}

template <bool transient> [[gnu::always_inline]] inline bool Pipeline::fetch_line(Run &run) {
  Timeline &timeline = transient ? run.timeline : right_;
  if (can_fetch(timeline, run.at.pc)) return true;
  Cycle ready = timeline.fetch.next_unused_cycle();
  if (!request_lines(timeline, run.at.pc, run.space, ready)) return false;
  if (ready == 0) return true;
  timeline.fetch.wait_until(ready);
  if (!transient) starve_by_fetch(CycleCause::front_end);
  return true;
}

// From the line that fetch holds.
[[gnu::always_inline]] inline const Instruction *Pipeline::fetch(Run &run) {
  run.fetched = run.timeline.fetch.pass();
  run.timeline.dispatch.wait_until(run.fetched + depth_);
  return guest_.instruction(run.at.pc, run.timeline.page, run.space);
}

} // namespace leaklab
