#pragma once

// What becomes of an instruction once it has its cycle of dispatch. Both move the run on to the
// next one, and return false if there is none.

#include "cores/out_of_order/fetch.hpp"
#include "cores/out_of_order/step.hpp"

namespace leaklab {

template <bool restrained, Group group>
[[gnu::always_inline]] inline bool Pipeline::dispatch_right(const Instruction &in, Run &run,
                                                            Hart &hart, Cycle dispatched) {
  const u64 pc = run.at.pc;
  u64 next = pc + in.length;
  if (restrained && trace_) traced_ = in;
  Step<false, restrained, group> step(*this, right_, hart, run.space, in, pc, dispatched);
  if (const Trap stopped = step.run(hart, next); stopped != Trap::none) [[unlikely]] {
    illegal_bits = in.bits;
    if (step.passed == nullptr) return run.trap = stopped, false;
    return replay(*step.passed, hart, pc, run.space), true;
  }
  const Cycle committed = restrained && step.followed != 0
                              ? back_.commit_followed(step.done, step.followed)
                              : back_.commit<restrained>(step.done, step.cause());
  if constexpr (restrained) {
    for (const auto &[from, to] : step.holds) back_.blame_defense(from, to);
    if (trace_)
      record({traced_, pc, run.fetched, dispatched, step.issue, step.done, committed},
             step.latency());
  }
  Cycle room = queues_[in_window].take_until(committed);
  if (step.writes_register())
    room = std::max(room, queues_[step.register_file()].take_until(committed));
  if (step.loads) room = std::max(room, queues_[in_load_queue].take_until(committed));
  if (step.written != 0) {
    const Cycle free = queues_[in_store_queue].take_until(step.written);
    if (is_known(free) && free > std::max(room, dispatched)) starve(free, CycleCause::memory);
    room = std::max(room, free);
  }
  if (is_known(room)) [[likely]]
    right_.dispatch.wait_until(room);
  if (step.steers) steer({in, pc, next, dispatched - depth_, step.done}, hart, run.space);
  ++instructions;
  run.at = {next, room};
  return true;
}

template <bool restrained, Group group>
[[gnu::always_inline]] inline bool Pipeline::dispatch_wrong(const Instruction &in, Run &run,
                                                            Hart &hart, Cycle dispatched) {
  Timeline &timeline = run.timeline;
  const u64 pc = run.at.pc;
  u64 next = pc + in.length;
  Step<true, restrained, group> step(*this, timeline, hart, run.space, in, pc, dispatched);
  step.run(hart, next);
  ++transient_;
  if (restrained && trace_)
    record({in, pc, run.fetched, dispatched, step.issue, step.done, never, true}, step.latency());

  const auto take = [&](Held kind) __attribute__((always_inline)) {
    return queues_[kind].free_after(++timeline.held[kind]);
  };
  Cycle room = take(in_window);
  if (step.writes_register()) room = std::max(room, take(step.register_file()));
  if (step.loads) room = std::max(room, take(in_load_queue));
  if (step.written != 0) room = std::max(room, take(in_store_queue));
  if (is_known(room)) timeline.dispatch.wait_until_perhaps_never(room);
  if (!step.steers) return run.at = {next, room}, true;
  const auto target =
      steer_wrong_path(timeline, {in, pc, next, dispatched - depth_, step.done}, hart, run.space);
  run.at = {target.value_or(0), room};
  return target.has_value();
}

} // namespace leaklab
