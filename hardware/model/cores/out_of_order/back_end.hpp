#pragma once

#include <deque>

#include "cores/out_of_order/agenda.hpp"
#include "cores/out_of_order/commit.hpp"
#include "cores/out_of_order/resources.hpp"
#include "cores/policies.hpp"
#include "memory/port.hpp"

namespace leaklab {

// Where and when an instruction was dispatched.
struct Dispatch {
  Cycle at;
  u32 depth; // How many wrong paths it lies in.
  Cycle end; // When it is squashed, as far as that is known.
};

// A load or a store, as the memory system needs it.
struct DataAccess {
  u64 pc, address;
  PhysicalAddress first, last; // Of its bytes.
  Cycle speculative_until;
  Cycle forwarded_until; // A store that has its data is in the store queue until then.
  Age age;
  bool critical;
  bool faults;                // On a wrong path: it issues, and gives nothing.
  bool always_accesses_cache; // These two are for a load that policies follow.
  bool is_guarded;
};

// Times what one hardware thread has dispatched. Each call returns the cycle of its result.
//
// An older instruction wins a pipelined unit, so most can be booked at once, in program order. But
// a divider, a miss register or a place in a cache goes to whoever comes first, perhaps a younger
// instruction that is not yet fetched. So a division or a miss waits on the agenda until dispatch
// has reached its cycle, and until then its result is a future, as is all that depends on it. A
// multiplication waits there too while a division may yet take its unit.
class BackEnd {
public:
  BackEnd(const Settings &machine, MemoryPort &port, Policies &policies);

  [[gnu::always_inline]] Cycle value(Cycle cycle) const { return agenda_.value(cycle); }
  [[gnu::always_inline]] Cycle later(Cycle a, Cycle b) {
    const Cycle most = std::max(a, b);
    return is_known(most) ? most : join(a, b, 0);
  }
  // `delay` cycles after the later of the two.
  Cycle join(Cycle a, Cycle b, Cycle delay);

  template <bool transient>
  [[gnu::always_inline]] Cycle operate(Cycle ready, Pipe pipe, Cycle latency,
                                       const Dispatch &from) {
    if (may_book<transient>(ready) && !is_wanted_for_division(pipe)) [[likely]]
      return book<transient>(ready, pipe, latency, from);
    queue.take();
    return add_operation(Kind::operation, ready, pipe, latency, Dispatch(from));
  }
  // The same, where `ready` is known and the agenda is empty.
  template <bool transient>
  [[gnu::always_inline]] Cycle book(Cycle ready, Pipe pipe, Cycle latency, const Dispatch &from) {
    queue.take();
    const Cycle issued = transient && ready >= from.end ? from.end : slots->reserve(ready, pipe);
    queue.release(issued, from.at);
    return transient && issued >= from.end ? never : issued + latency;
  }
  Cycle divide(Cycle ready, Pipe pipe, Cycle latency, const Dispatch &from) {
    queue.take();
    ++waiting_divisions(pipe);
    return add_operation(Kind::division, ready, pipe, latency, from);
  }

  template <bool transient>
  [[gnu::always_inline]] Cycle load(Cycle ready, const DataAccess &access, const Dispatch &from) {
    queue.take();
    if (!may_book<transient>(ready) || (transient && (ready >= from.end || access.faults)))
        [[unlikely]]
      return add_access(Kind::load, ready, DataAccess(access), Dispatch(from)).result;
    const Cycle at = slots->reserve(ready, Pipe::memory);
    const Cycle done = transient && at >= from.end   ? 0
                       : access.forwarded_until > at ? at + hit_latency_
                                                     : book_hit(access, Access::load, at, from.at);
    if (done == 0) [[unlikely]]
      return add_access(Kind::issued_load, at, DataAccess(access), Dispatch(from)).result;
    queue.release(transient ? at + 1 : done, from.at);
    last_issue = at;
    return done;
  }

  // A hit is booked ahead of its cycle, unless a miss could displace its line first: an older one
  // that waits for the same set, or a younger one that has time to return from memory.
  [[gnu::always_inline]] bool may_book_hit(LineAddress line, Cycle at, Cycle now) {
    return at <= now + reach_ && waiting_misses(line) == 0;
  }

  // A load that the policies follow from issue to commit or squash.
  struct Followed {
    Cycle done;
    Cycle name; // For `commit_followed`.
  };
  Followed load_followed(Cycle ready, const DataAccess &access, const Dispatch &from);
  Cycle commit_followed(Cycle done, Cycle name);

  // A store goes to the cache once all before it have committed.
  [[gnu::always_inline]] Cycle write(Cycle done, const DataAccess &access, const Dispatch &from) {
    const Cycle at = later(done, committed);
    const Cycle written = is_known(at) ? book_hit(access, Access::store, at, from.at) : 0;
    if (written == 0) [[unlikely]]
      return add_access(Kind::write, at, DataAccess(access), Dispatch(from)).result;
    memory_done = std::max(memory_done, written);
    return written;
  }

  // `cause` is that of a wait for it. Only a `restrained` core need count those for execution.
  template <bool restrained> [[gnu::always_inline]] Cycle commit(Cycle done, CycleCause cause) {
    if (!is_known(std::max(done, committed))) return committed = add_commit(done, cause);
    return commit_known<restrained>(done, cause);
  }
  template <bool restrained>
  [[gnu::always_inline]] Cycle commit_known(Cycle done, CycleCause cause) {
    const bool is_counted = restrained || cause != CycleCause::execution;
    return committed = is_counted ? commit_.pass(done, cause) : commit_.pass(done);
  }

  // For the CPI stack. The next instruction cannot commit before `until`, however quick it is.
  [[gnu::always_inline]] void starve(Cycle until, CycleCause cause) {
    if (is_known(committed)) [[likely]]
      return commit_.starve(until, cause);
    add_note({committed, Note::starved, cause, 0, until});
  }
  // A policy put off the instruction that committed last, from one cycle to the other.
  void blame_defense(Cycle from, Cycle to) {
    if (from != to) add_note({committed, Note::held, CycleCause::defense, from, to});
  }
  Cycle stalled(CycleCause cause) const { return commit_.stalled(cause); }
  // The cycle that a `last_issue` stands for, or a future if that load has not issued.
  Cycle issue_of(Cycle issue);

  // The agenda. `advance` does what is due next.
  bool is_busy() const { return agenda_.next_due() != never; }
  Cycle next_due() const { return agenda_.next_due(); }
  void advance();
  // Advances until the cycle is known, or as far as `limit`.
  Cycle await(Cycle cycle, Cycle limit = never);
  void finish();

  // Wrong paths, which nest. The innermost ends at the earliest end of any.
  void begin_wrong_path(Cycle end) { wrong_paths_.push_back({end, agenda_.next_name()}); }
  Cycle end_of(u32 depth) const;
  // Lets the innermost run to its end, which it returns, and drops what is left of it.
  Cycle squash();
  // Only the first half of that.
  Cycle run_out();

  std::shared_ptr<IssueSlots> slots; // Shared with an SMT sibling.
  IssueQueue queue;
  Cycle committed = 0;   // The youngest instruction's commit.
  Cycle memory_done = 0; // Of all stores and flushes that are timed.
  Cycle last_issue = 0;  // Of the youngest load, or the name of its task.

private:
  enum class Kind : u8 {
    join,
    operation,
    division,
    load,
    issued_load, // It has its issue slot.
    write,
    exposure,
    commit,
    commit_notice
  };
  struct Work {
    Kind kind;
    Pipe pipe;
    bool is_followed, is_waiting_miss, has_issued, was_invisible;
    CycleCause cause; // Of a commit.
    u32 depth;
    Cycle latency;               // For an exposure or a notice, the name of the load.
    Cycle delayed_at, issued_at; // Of a load; the first is 0 unless a policy delayed it.
    DataAccess access;
  };
  using Task = Agenda<Work>::Task;
  // What the commit stage is to be told once the commit of this name has been timed.
  struct Note {
    Cycle after;
    enum : u8 { starved, held, followed_load } kind;
    CycleCause cause;
    Cycle from, to; // For a followed load, `to` is its name.
  };
  struct WrongPath {
    Cycle end, first_task;
  };

  // While anything is unknown, a wrong path's end may be, and so it books nothing ahead.
  template <bool transient> [[gnu::always_inline]] bool may_book(Cycle ready) const {
    return is_known(ready) && !(transient && is_busy());
  }

  // Returns 0 if it cannot.
  [[gnu::always_inline]] Cycle book_hit(const DataAccess &access, Access kind, Cycle at,
                                        Cycle now) {
    const LineAddress line = line_of(access.first);
    if (line != line_of(access.last) || !may_book_hit(line, at, now)) return 0;
    return port_.data_if_hit(request(access, access.first, kind, at), access.address, access.first);
  }
  [[gnu::always_inline]] Request request(const DataAccess &access, PhysicalAddress part,
                                         Access kind, Cycle at) const {
    Request made = port_.request(access.pc, part, kind, at);
    made.critical = access.critical;
    made.speculative = kind == Access::load && value(access.speculative_until) > at;
    return made;
  }
  u16 &waiting_divisions(Pipe pipe) { return waiting_divisions_[divider_of(pipe)]; }
  [[gnu::always_inline]] bool is_wanted_for_division(Pipe pipe) {
    return (pipe == Pipe::multiplier || pipe == Pipe::fpu_multiplier) &&
           waiting_divisions(pipe) != 0;
  }
  u16 &waiting_misses(LineAddress line) { return waiting_misses_[raw(line) & set_mask_]; }

  Task &add(Kind kind, Cycle first, Cycle second, u32 depth);
  Task &start(Task &task, Cycle now);
  Cycle add_operation(Kind kind, Cycle ready, Pipe pipe, Cycle latency, const Dispatch &from);
  Task &add_access(Kind kind, Cycle ready, const DataAccess &access, const Dispatch &from,
                   bool is_followed = false);
  Cycle add_commit(Cycle done, CycleCause cause);
  void perform_commit(Task &task);
  void add_note(const Note &note);
  void apply(const Note &note);
  void perform(Task &task, Cycle now);
  void perform_operation(Task &task, Cycle ready, Cycle now);
  void drop(Task &task, Cycle end);

  // In loads.cpp.
  void perform_load(Task &task, Cycle at, Cycle now);
  void perform_write(Task &task, Cycle at, Cycle now);
  void perform_exposure(Task &task, Cycle at, Cycle now);
  Cycle read(Task &task, Cycle at, Cycle now);
  Cycle access_when_due(Task &task, Access kind, Cycle at, Cycle now);
  Cycle access_now(const DataAccess &access, Access kind, Cycle at, bool invisible,
                   bool buffered = false);
  Load view(const Task &load, Cycle now, Cycle done);

  MemoryPort &port_;
  Policies &policies_;
  const Cycle hit_latency_, reach_, divider_overlap_;
  CommitStage commit_;
  std::deque<Note> notes_;
  Agenda<Work> agenda_;
  std::vector<WrongPath> wrong_paths_;
  std::array<u16, 64> waiting_misses_{}; // By the low bits of their sets.
  std::array<u16, 2> waiting_divisions_{};
  const u32 set_mask_;
};

} // namespace leaklab
