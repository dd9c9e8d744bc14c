#pragma once

#include "cores/out_of_order/fetch.hpp"
#include "cores/out_of_order/front_end.hpp"
#include "cores/out_of_order/plain_port.hpp"
#include "cores/out_of_order/steering.hpp"

namespace leaklab {

// Runs a path for as long as it is plain: no policy, an empty agenda, operands whose cycles are
// known, and aligned accesses that hit. It times an instruction as `Step` does, with far less work.
// Any other it declines before it has changed anything, and leaves to `Step`.
template <bool transient> class Pipeline::Plain {
public:
  // Fetch holds the line of `run.at`, and is short of its limit.
  [[gnu::always_inline]] static Exit run(Pipeline &core, Run &run, Hart &hart) {
    Plain plain(core, run, hart);
    const Exit exit = plain.run_lines();
    plain.front_.copy_to(plain.timeline_.fetch, plain.timeline_.dispatch, core.depth_);
    return exit;
  }

private:
  // What follows an instruction.
  enum class Then : u8 { next, next_after_room, jump, decline, end };

  [[gnu::always_inline]] Plain(Pipeline &core, Run &run, Hart &hart)
      : core_(core), back_(core.back_), run_(run), hart_(hart),
        timeline_(transient ? run.timeline : core.right_),
        front_(timeline_.fetch, timeline_.dispatch, core.depth_) {}

  // One test of the sign, where `is_known` would take a constant.
  [[gnu::always_inline]] static bool may_be_future(Cycle cycle) { return cycle > never; }

  // By value: through references, a compiler may make it a branch, which the host mispredicts.
  [[gnu::always_inline]] static Cycle later(Cycle a, Cycle b) { return a > b ? a : b; }

  // In bytes, which spares the host two shifts.
  [[gnu::always_inline]] static const Instruction *following(const Instruction *in) {
    const u64 bytes = in->length * (sizeof(Instruction) / 2);
    return reinterpret_cast<const Instruction *>(reinterpret_cast<const u8 *>(in) + bytes);
  }

  [[gnu::always_inline]] Exit run_lines() {
    for (Cycle *older : {&timeline_.branches_resolved, &timeline_.addresses_known}) {
      *older = back_.value(*older);
      if (may_be_future(*older)) return Exit::declined;
    }
    const u64 bound = FrontEnd::bound(transient ? timeline_.end : run_.limit, core_.depth_);
    for (;;) {
      if (!is_known(run_.at.room) && !look_up_room()) return Exit::declined;
      in_ = timeline_.page + run_.at.pc % page_size / 2;
      // The last place in a line is left to `fetch_line`, unless it holds a whole instruction.
      const Instruction *const last = in_ + (line_size - 2 - run_.at.pc % line_size) / 2;
      const Instruction *const line_end = last + (last->length == 2 ? 1 : 0);
      page_pc_ = page_floor(run_.at.pc);
      Then then = Then::next;
      do {
        then = step();
        if (then > Then::next_after_room) break;
        in_ = following(in_);
      } while (then == Then::next && in_ < line_end && !front_.has_reached(bound));

      if (then == Then::end) return Exit::ended;
      if (then != Then::jump) run_.at.pc = pc();
      if (then == Then::decline) return Exit::declined;
      if (std::exchange(has_recovered_, false) || front_.has_reached(bound) ||
          (!transient && run_.last - core_.instructions < most_in_line) || !fetch_line())
        return Exit::paused;
    }
  }

  [[gnu::always_inline]] u64 pc() const { return page_pc_ + 2 * (in_ - timeline_.page); }

  [[gnu::always_inline]] bool fetch_line() {
    if (can_fetch(timeline_, run_.at.pc)) return true;
    Cycle ready = front_.unused_arrival() - core_.depth_;
    if (!core_.request_lines(timeline_, run_.at.pc, run_.space, ready)) return false;
    if (ready == 0) return true;
    front_.hold_fetch(ready + core_.depth_);
    if (!transient) core_.starve(front_.arrival(), CycleCause::front_end);
    return true;
  }

  [[gnu::always_inline]] bool look_up_room() {
#pragma GCC unroll 5
    for (u8 kind = 0; kind < held_kinds; ++kind) {
      const Queue &queue = core_.queues_[kind];
      const Cycle room =
          back_.value(transient ? queue.free_after(timeline_.held[kind]) : queue.next_free());
      if (!is_known(room)) return false;
      hold_dispatch(room);
      if (!transient && kind == in_store_queue) core_.starve(room, CycleCause::memory);
    }
    run_.at.room = 0;
    return true;
  }
  [[gnu::always_inline]] void hold_dispatch(Cycle until) {
    front_.hold_dispatch(transient ? std::min(until, never / Stage::one) : until);
  }

  [[gnu::always_inline]] Then step() {
    const Op op = in_->op;
    if (back_.queue.seems_full()) [[unlikely]] {
      if (is_serialising(op)) return Then::decline;
      front_.hold_dispatch(back_.queue.find(front_.next_dispatch(), timeline_.end));
    }
    dispatched_ = front_.next_dispatch();
    if (transient && dispatched_ >= timeline_.end)
      return is_serialising(op) ? Then::decline : Then::end;
    const Cycle first = timeline_.ready[in_->rs1], second = timeline_.ready[in_->rs2];
    ready_ = later(dispatched_, later(first, second));
    if (may_be_future(first | second) && !resolve_operands()) [[unlikely]]
      return Then::decline;
    if (op >= Op::addi && op <= Op::sraw) return compute(op);
    if (is_in(Group::load, op)) return load(op);
    if (is_control_transfer(op))
      return core_.policies.has_branch_policy() ? Then::decline : steer(op);
    if (is_in(Group::store, op)) return store(op);
    if (is_in(Group::upper, op)) return compute(op);
    if (op == Op::flw) return load(op);
    if (is_in(Group::integer, op)) return compute(op);
    if (op == Op::mulw) return compute(op);
    const bool is_float = op >= Op::fp_h && is_pipelined(unit_of(FloatOp{in_->function}));
    if (!is_float || may_be_future(timeline_.ready[in_->rs3])) return Then::decline;
    ready_ = later(ready_, timeline_.ready[in_->rs3]);
    return compute(op);
  }

  [[gnu::always_inline]] bool resolve_operands() {
    ready_ = dispatched_;
    for (const u8 reg : {in_->rs1, in_->rs2})
      ready_ = later(ready_, timeline_.ready[reg] = back_.value(timeline_.ready[reg]));
    return !may_be_future(ready_);
  }

  [[gnu::always_inline]] Dispatch from() const {
    return {dispatched_, 0, transient ? timeline_.end : never};
  }
  [[gnu::always_inline]] Cycle book(Cycle ready, Pipe pipe, Cycle latency = 1) {
    return back_.book<transient>(ready, pipe, latency, from());
  }

  [[gnu::always_inline]] Then compute(Op op) {
    PlainPort port;
    u64 next = 0;
    if (execute(op, *in_, pc(), next, hart_, port) != Trap::none) return Then::decline;
    if (!port.has_unit && op < Op::fp_h) return retire(book(ready_, Pipe::alu), integer_register);
    const Cycle latency = core_.unit_latency_[static_cast<u8>(port.unit)];
    return retire(book(ready_, pipe_of(port.unit), latency), register_file());
  }
  [[gnu::always_inline]] Held register_file() const {
    return in_->rd >= first_float_register ? float_register : integer_register;
  }

  // Takes the instruction's places in the queues. `queue` is the load or store queue, if either.
  [[gnu::always_inline]] Then retire(Cycle done, Held file, Held queue = in_window,
                                     Cycle written = 0) {
    const u8 rd = queue == in_store_queue ? sink_register : in_->rd;
    front_.pass(dispatched_);
    timeline_.ready[rd] = done;
    ++(transient ? core_.transient_ : core_.instructions);
    const CycleCause cause = queue == in_window ? CycleCause::execution : CycleCause::memory;
    const Cycle committed = transient ? 0 : back_.commit_known<false>(done, cause);
    const auto take = [&](Held kind, Cycle until) __attribute__((always_inline)) {
      Queue &entries = core_.queues_[kind];
      return transient ? entries.free_after(++timeline_.held[kind]) : entries.take_until(until);
    };
    Cycle room = take(in_window, committed);
    if (rd != sink_register) room = later(room, take(file, committed));
    if (queue == in_load_queue) room = later(room, take(queue, committed));
    if (queue == in_store_queue) {
      const Cycle free = take(queue, written);
      if (!transient && !may_be_future(free) && free > later(room, dispatched_))
        core_.starve(free, CycleCause::memory);
      room = later(room, free);
    }
    if (may_be_future(room)) [[unlikely]]
      return run_.at.room = first_future, Then::next_after_room;
    hold_dispatch(room);
    return Then::next;
  }

  [[gnu::always_inline]] Then steer(Op op);
  [[gnu::always_inline]] Then load(Op op);
  [[gnu::always_inline]] Then store(Op op);
  [[gnu::always_inline]] auto describe(PhysicalAddress physical, Access kind, Cycle at) const;

  Pipeline &core_;
  BackEnd &back_;
  Run &run_;
  Hart &hart_;
  Timeline &timeline_;
  FrontEnd front_; // In place of the timeline's own stages.
  const Instruction *in_ = nullptr;
  u64 page_pc_ = 0;
  Cycle dispatched_ = 0, ready_ = 0;
  bool has_recovered_ = false; // From a wrong path, after which nothing need be as it was.
};

} // namespace leaklab
