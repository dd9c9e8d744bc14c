#pragma once

#include "cores/core.hpp"
#include "cores/guest_memory.hpp"
#include "cores/out_of_order/back_end.hpp"
#include "cores/out_of_order/groups.hpp"
#include "cores/out_of_order/predictor.hpp"
#include "cores/out_of_order/store_queue.hpp"
#include "cores/out_of_order/store_sets.hpp"
#include "cores/trace/pipeline_trace.hpp"
#include "isa/units.hpp"

namespace leaklab {

inline constexpr u64 no_line = ~u64{0};
// Added to the address of an instruction that lies in two lines, it stands for both.
inline constexpr u64 both_lines = u64{1} << 62;

// The queues whose entries an instruction holds until it commits, or its store is written.
enum Held : u8 { in_window, in_load_queue, in_store_queue, integer_register, float_register };
inline constexpr u8 held_kinds = 5;

// When things happen along one path of execution; any of the cycles may be a future. A wrong path
// starts as a copy of the path that it leaves.
struct Timeline {
  explicit Timeline(u64 width) : fetch(width), dispatch(width) {}

  Stage fetch;
  Stage dispatch;
  std::array<Cycle, register_count> ready{};
  Cycle branches_resolved = 0; // All older ones that were predicted.
  Cycle addresses_known = 0;   // Of all older stores.
  Cycle loads_done = 0;        // All older ones; kept only for policies.
  Cycle memory_open = 0;       // After the last fence.
  u64 line = no_line;          // The cache line that fetch holds, or `both_lines`.
  Instruction *page = nullptr;
  Age age = 0;
  Path path;

  // For a wrong path.
  u32 depth = 0;
  Cycle end = never;
  std::array<u32, held_kinds> held{};
};

// A branch or a jump that has been dispatched. It holds a copy, because a wrong path may decode
// another instruction into the same place.
struct Branch {
  Instruction in;
  u64 pc, next;
  Cycle fetched, resolved;

  u64 following() const { return pc + in.length; }
};

// A store on a wrong path, which reaches only that path's loads.
struct TransientStore {
  u64 address, value, size;
  Cycle address_known, done;
};

// One hardware thread of an out-of-order core. It fetches, dispatches and executes instructions in
// program order, and leaves it to the back end to say when each issues, is done and commits. Where
// it was wrong about a branch or a store, it first runs the wrong path for as long as that lasts,
// and throws away all of it but what it did to the caches and to older instructions.
class Pipeline final : public Core {
public:
  Pipeline(const Settings &machine, PhysicalMemory &memory, MemoryPort &port, unsigned index,
           u64 seed, std::unique_ptr<PipelineTrace> trace);
  ~Pipeline() override;

  Trap run(Hart &hart, Translation &space, Cycle limit) override;
  void drain() override;
  void report(Counters &counters) const override;
  bool speculates() const override { return true; }
  void share_with(Core &sibling) override;
  void clear_predictors() override;
  u64 predictor_digest() const override;
  u8 full_queues() const override;

private:
  template <bool transient, bool restrained, Group group> class Step;
  template <bool transient> class Plain;

  // Of the next instruction: its address, and from when the queues have room for it.
  struct Position {
    u64 pc;
    Cycle room = first_future; // At first it must be looked up.
  };
  // A stretch of one path, right or wrong.
  struct Run {
    Timeline &timeline;
    Translation &space;
    Position at;
    Cycle limit = never;
    u64 last = 0;      // The count of instructions at which the right path stops.
    Cycle fetched = 0; // For a trace.
    Trap trap = Trap::none;
  };
  // Why the plain code returned. The instruction that it `declined` is due, and needs the general.
  enum class Exit : u8 { paused, declined, ended };

  // What had to happen before an instruction of some age, for the policies' waits.
  struct Past {
    Cycle branches_resolved, addresses_known, committed, loads_done;
  };

  bool is_restrained() const { return policies.has_issue_policy() || policies.has_load_policy(); }
  void share_queues();
  CyclesByCause causes() const override;
  // These stop once the count of instructions is `last`. The code for a `restrained` core traces
  // too.
  template <bool restrained>
  Trap run_right_path(Hart &hart, Translation &space, Cycle limit, u64 last);
  Trap run_traced(Hart &hart, Translation &space, Cycle limit, u64 last);
  // An instruction commits two cycles after its dispatch at the soonest.
  void starve(Cycle dispatch, CycleCause cause) { back_.starve(dispatch + 2, cause); }
  void starve_by_fetch(CycleCause cause) { starve(right_.fetch.next() + depth_, cause); }
  void starve_by_misprediction() {
    starve(std::max(right_.fetch.next() + depth_, right_.dispatch.next()), CycleCause::branches);
  }
  bool catch_up(Timeline &timeline, Op op, bool knows_room, Cycle limit);
  bool wait_for_known_room();
  void replay(const Store &passed, const Hart &hart, u64 pc, Translation &space);

  // In fetch.hpp and fetch.cpp.
  template <bool transient> bool fetch_line(Run &run);
  bool request_lines(Timeline &timeline, u64 pc, Translation &space, Cycle &at);
  bool request_line(Timeline &timeline, u64 pc, Translation &space, Cycle &at);
  bool request_at_boundary(Timeline &timeline, u64 pc, Translation &space, Cycle &at);
  const Instruction *fetch(Run &run);

  // In plain.cpp.
  static constexpr u64 most_in_line = line_size / 2;
  Exit run_plain_right(Run &run, Hart &hart);
  Exit run_plain_wrong(Run &run, Hart &hart);

  // In dispatch.hpp.
  template <bool restrained, Group group>
  bool dispatch_right(const Instruction &in, Run &run, Hart &hart, Cycle dispatched);
  template <bool restrained, Group group>
  bool dispatch_wrong(const Instruction &in, Run &run, Hart &hart, Cycle dispatched);

  // In waits.cpp.
  std::array<Cycle, 4> cycles_of(const Wait &wait, Age now) const;
  bool holds_back(const Wait &wait, Age now, Cycle ready) const;
  Cycle after(const Wait &wait, Age now, Cycle ready);

  // In forwarding.cpp.
  struct Reading {
    u64 pc;
    PhysicalAddress first, last;
    u64 size;
    u64 data; // With every older store done.
    Cycle dispatched, ready;
    bool may_pass, is_transient;
  };
  struct Forwarded {
    Cycle ready = 0;
    Cycle until = 0; // As `DataAccess::forwarded_until`.
    u64 data = 0;
    const Store *passed = nullptr; // On the right path, where the load must then be replayed.
  };
  Forwarded forward(const Reading &load);
  bool passes(const Store &older, const Reading &load);
  // A load can issue together with the store that forwards to it.
  static Cycle a_cycle_before(Cycle cycle) { return cycle < never ? cycle - 1 : cycle; }

  // In steering.cpp.
  void steer(const Branch &branch, const Hart &hart, Translation &space);
  void follow_guides(const Branch &branch, const Hart &hart, Translation &space);
  bool may_follow(const Branch &branch, u64 target, bool is_transient);
  std::optional<u64> steer_wrong_path(Timeline &timeline, const Branch &branch, const Hart &hart,
                                      Translation &space);
  void recover(const Branch &branch, u64 predicted, const Hart &hart, Translation &space);
  bool recover_wrong_path(Timeline &timeline, const Branch &branch, u64 predicted, const Hart &hart,
                          Translation &space);

  // In steering.hpp.
  struct Prediction {
    u64 target;
    Cycle bubble; // If it is right, the cycles from the branch's fetch to the target's.
  };
  u64 predict(Path &path, Op op, const Instruction &in, u64 pc);
  Prediction predict_and_learn(Op op, const Instruction &in, u64 pc, u64 next);
  static bool redirects(const Timeline &timeline, u64 target, u64 next, Cycle resolved);

  // In wrong_path.cpp. Returns when it was squashed.
  Cycle run_wrong_path(Timeline &from, const Hart &hart, u64 pc, Cycle end, Translation &space);
  template <bool restrained>
  void dispatch_wrong_path(Timeline &timeline, Hart hart, u64 pc, Translation &space);

  // In tracing.cpp.
  void record(const Passage &passage, Cycle latency);
  void time_passage(u64 index, Cycle left);
  void time_committed();
  void time_squashed(u64 first, Cycle end);
  bool close_trace();

  GuestMemory guest_;
  MemoryPort &port_;
  const u32 width_;
  const Cycle depth_; // From fetch to dispatch.
  const UnitLatencies unit_latency_;
  const Cycle pause_cycles_, timer_jitter_, serialise_cycles_, fence_cycles_;
  const bool couples_stores_;
  Random noise_;

  Timeline right_;
  std::array<Queue, held_kinds> queues_;
  BackEnd back_;
  Cycle stopped_at_ = 0; // What `cycle` was when `run` last returned.
  const Pipeline *sibling_ = nullptr;
  bool is_sharing_ = false;
  std::shared_ptr<Predictor> predictor_ = std::make_shared<Predictor>();
  StoreSets store_sets_;
  StoreQueue stores_;
  std::vector<TransientStore> transient_stores_;
  std::vector<Past> pasts_; // By the low bits of the age.

  u64 predictions_ = 0, mispredictions_ = 0, stalls_ = 0, violations_ = 0, transient_ = 0;

  std::unique_ptr<PipelineTrace> trace_; // Null once it is written.
  std::vector<Cycle> traced_latencies_;
  Instruction traced_; // A copy, because `fence.i` forgets every decoded instruction.
  u64 timed_passages_ = 0;
};

} // namespace leaklab
