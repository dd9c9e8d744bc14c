#include "cores/out_of_order/back_end.hpp"

namespace leaklab {
namespace {

constexpr u64 tasks_per_instruction = 8;

} // namespace

BackEnd::BackEnd(const Settings &machine, MemoryPort &port, Policies &policies)
    : slots(std::make_shared<IssueSlots>(machine.at("out_of_order"))),
      queue(machine.number("out_of_order.issue_queue")), port_(port), policies_(policies),
      hit_latency_(port.caches.l1d.latency), reach_(machine.number("memory.latency")),
      divider_overlap_(machine.number_or("out_of_order.divider_overlap", 0)),
      commit_(machine.number("out_of_order.width")),
      agenda_(tasks_per_instruction * (machine.number("out_of_order.reorder_buffer") +
                                       machine.number("out_of_order.store_queue") + 64)),
      set_mask_(std::min<u32>(port.caches.l1d.sets, waiting_misses_.size()) - 1) {}

[[gnu::always_inline]] inline BackEnd::Task &BackEnd::add(Kind kind, Cycle first, Cycle second,
                                                          u32 depth) {
  while (agenda_.is_full()) {
    if (!is_busy()) throw RunFailed("the core's policies make too many instructions wait at once");
    advance();
  }
  Task &task = agenda_.add(first, second);
  Work &work = task.work;
  work.kind = kind;
  work.is_followed = work.is_waiting_miss = work.has_issued = work.was_invisible = false;
  work.depth = depth;
  return task;
}

// A new task has no waiters yet, so it wakes none. Most must first wait themselves.
[[gnu::always_inline]] inline BackEnd::Task &BackEnd::start(Task &task, Cycle now) {
  if (is_known(agenda_.ready_or_wait(task))) perform(task, now);
  return task;
}

Cycle BackEnd::join(Cycle a, Cycle b, Cycle delay) {
  const auto [first, last] = std::minmax({value(a), value(b)});
  if (is_known(last)) return std::min(last + delay, never);
  if (delay == 0 && (first <= next_due() || first == last)) return last;
  Task &task = add(Kind::join, last, first, 0);
  task.work.latency = delay;
  return start(task, 0).result;
}

Cycle BackEnd::add_operation(Kind kind, Cycle ready, Pipe pipe, Cycle latency,
                             const Dispatch &from) {
  Task &task = add(kind, ready, from.at, from.depth);
  task.work.pipe = pipe;
  task.work.latency = latency;
  return start(task, from.at).result;
}

BackEnd::Task &BackEnd::add_access(Kind kind, Cycle ready, const DataAccess &access,
                                   const Dispatch &from, bool is_followed) {
  Task &task = add(kind, ready, from.at, from.depth);
  task.work.access = access;
  task.work.is_followed = is_followed;
  task.work.delayed_at = 0;
  last_issue = task.name;
  return start(task, from.at);
}

BackEnd::Followed BackEnd::load_followed(Cycle ready, const DataAccess &access,
                                         const Dispatch &from) {
  queue.take();
  const Task &load = add_access(Kind::load, ready, access, from, true);
  if (!access.is_guarded) return {load.result, load.name};
  Task &exposure = add(Kind::exposure, load.name, access.speculative_until, from.depth);
  exposure.work.latency = load.name;
  return {load.result, start(exposure, from.at).name};
}

Cycle BackEnd::commit_followed(Cycle done, Cycle name) {
  const Work &work = agenda_.task(name).work;
  const Cycle load = work.kind == Kind::exposure ? work.latency : name;
  const Cycle loaded = done;
  // An exposure may give a cycle that has passed, so it is joined to nothing else.
  if (load != name) {
    Task &both = add(Kind::join, name, done, 0);
    both.work.latency = 0;
    done = start(both, 0).result;
  }
  Task &notice = add(Kind::commit_notice, commit<true>(done, CycleCause::memory), 0, 0);
  notice.work.latency = load;
  start(notice, 0);
  if (load != name) {
    add_note({committed, Note::followed_load, CycleCause::defense, 0, load});
    blame_defense(loaded, done);
  }
  return committed;
}

Cycle BackEnd::add_commit(Cycle done, CycleCause cause) {
  done = value(done);
  if (is_known(std::max(done, value(committed)))) return commit_.pass(done, cause);
  Task &task = add(Kind::commit, committed, done, 0);
  task.work.cause = cause;
  return start(task, 0).result;
}

[[gnu::always_inline]] inline void BackEnd::perform_commit(Task &task) {
  agenda_.settle(task, commit_.pass(task.inputs[1], task.work.cause));
  for (; !notes_.empty() && notes_.front().after == task.name; notes_.pop_front())
    apply(notes_.front());
}

void BackEnd::add_note(const Note &note) {
  if (is_known(value(committed))) return apply(note);
  // No commit that is still to be timed can come before the agenda's next task.
  if (note.kind != Note::starved || note.to > next_due()) notes_.push_back(note);
}

void BackEnd::apply(const Note &note) {
  if (note.kind == Note::starved) return commit_.starve(note.to, note.cause);
  Cycle from = value(note.from);
  Cycle to = value(note.to);
  if (note.kind == Note::followed_load) {
    const Task &load = agenda_.task(note.to);
    if (load.name != note.to) return;
    from = load.work.delayed_at, to = load.work.issued_at;
  }
  if (from != 0 && from < to && to < never) commit_.blame_defense(to - from);
}

Cycle BackEnd::issue_of(Cycle issue) {
  if (is_known(issue)) return issue;
  const Task &load = agenda_.task(issue);
  return load.name == issue && load.work.has_issued ? load.work.issued_at : issue;
}

void BackEnd::perform(Task &task, Cycle now) {
  const Cycle ready = agenda_.ready_or_wait(task);
  if (!is_known(ready)) return;
  if (task.work.depth != 0) {
    if (ready >= end_of(task.work.depth)) return; // The squash will drop it.
    if (ready > now) return agenda_.postpone(task, ready);
  }
  switch (task.work.kind) {
  case Kind::join: return agenda_.settle(task, std::min(ready + task.work.latency, never));
  case Kind::operation:
  case Kind::division: return perform_operation(task, ready, now);
  case Kind::load:
  case Kind::issued_load: return perform_load(task, ready, now);
  case Kind::write: return perform_write(task, ready, now);
  case Kind::exposure: return perform_exposure(task, ready, now);
  case Kind::commit: return perform_commit(task);
  case Kind::commit_notice:
    const Task &load = agenda_.task(task.work.latency);
    if (load.name == task.work.latency) policies_.on_commit(view(load, ready, load.result));
    return agenda_.settle(task, ready);
  }
}

void BackEnd::perform_operation(Task &task, Cycle ready, Cycle now) {
  const Work &work = task.work;
  if (is_wanted_for_division(work.pipe)) {
    if (ready > now) return agenda_.postpone(task, ready);
    ready = slots->first_free(ready, work.pipe);
    // One that waits for the sibling's division is next. Otherwise the same thread could be the
    // first to be simulated each time that the unit comes free.
    const BackEnd *const last = slots->last_to_divide(work.pipe);
    const bool is_next = work.depth == 0 && last != nullptr && last != this;
    if (ready > now && !is_next) return agenda_.postpone(task, ready);
  }
  if (work.kind == Kind::division) {
    --waiting_divisions(work.pipe);
    slots->last_to_divide(work.pipe) = this;
    slots->hold(ready, work.pipe, work.latency - std::min(work.latency, divider_overlap_));
  }
  const Cycle issued = slots->reserve(ready, work.pipe);
  queue.release(issued, now);
  agenda_.settle(task, issued + work.latency);
}

// Gives back what a task that will never be done has taken.
void BackEnd::drop(Task &task, Cycle end) {
  Work &work = task.work;
  if (std::exchange(work.is_waiting_miss, false)) --waiting_misses(line_of(work.access.first));
  if (work.kind == Kind::division) --waiting_divisions(work.pipe);
  if (work.kind >= Kind::operation && work.kind <= Kind::issued_load) queue.release(end, 0);
}

void BackEnd::advance() {
  const Cycle now = next_due();
  for (Task *task = &agenda_.take_due(); task != nullptr; task = agenda_.take_woken())
    perform(*task, now);
}

Cycle BackEnd::await(Cycle cycle, Cycle limit) {
  while (!is_known(value(cycle)) && next_due() < limit) advance();
  return value(cycle);
}

void BackEnd::finish() {
  while (is_busy()) advance();
  committed = value(committed);
}

Cycle BackEnd::end_of(u32 depth) const {
  Cycle end = never;
  for (u32 outer = 0; outer < depth; ++outer) end = std::min(end, value(wrong_paths_[outer].end));
  return end;
}

Cycle BackEnd::run_out() {
  while (next_due() < end_of(wrong_paths_.size())) advance();
  return end_of(wrong_paths_.size());
}

Cycle BackEnd::squash() {
  const Cycle end = run_out();
  agenda_.forget_from(wrong_paths_.back().first_task, [&](Task &task) {
    if (!is_known(task.result)) drop(task, end);
    if (task.work.is_followed && task.work.has_issued)
      policies_.on_squash(view(task, end, task.result));
  });
  wrong_paths_.pop_back();
  return end;
}

} // namespace leaklab
