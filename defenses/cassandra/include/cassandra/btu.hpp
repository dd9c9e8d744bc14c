// The Branch Trace Unit (section 5.3 of Cassandra's paper), for one thread. It knows nothing of
// time: it says what has to be loaded, and its simulator says how long that takes.
#pragma once

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "cassandra/traces.hpp"

namespace cassandra {

class BranchTraceUnit {
public:
  enum class Outcome { untraced, single_target, hit, miss };

  struct Answer {
    Outcome outcome = Outcome::untraced;
    const Branch *branch = nullptr;
    std::uint64_t target = 0;
    std::uint32_t element = 0; // Of the trace, from which the target came.
    bool retires_element = false;
  };

  BranchTraceUnit(const Traces &traces, std::size_t entries, std::size_t ways)
      : traces_(traces), ways_(ways), sets_(entries / ways), checkpoints_(traces.branches.size()) {
    for (const Branch &branch : traces.branches) by_pc_[branch.pc] = &branch;
  }

  // Unless the branch is untraced, a `commit` or a `squash` must follow.
  Answer fetch(std::uint64_t pc) {
    const auto found = by_pc_.find(pc);
    if (found == by_pc_.end() || found->second->hint == Hint::untraced) return {};
    const Branch &branch = *found->second;
    Position &at = checkpoints_[&branch - traces_.branches.data()];
    const Position before = at;
    in_flight_.push_back({&at, before});
    const std::uint64_t target = replay(branch, at);
    if (branch.hint == Hint::single_target) return {Outcome::single_target, &branch, target};
    const bool retires = at.trace_count == 0 && at.pattern_step == 0 && at.repetition == 0;
    return {use_entry(branch), &branch, target, before.trace_index, retires};
  }

  // The oldest branch in flight commits, and its position becomes the checkpoint.
  void commit() { in_flight_.pop_front(); }

  // The youngest one is undone.
  void squash() {
    *in_flight_.back().at = in_flight_.back().before;
    in_flight_.pop_back();
  }
  std::size_t in_flight() const { return in_flight_.size(); }

  // At a context switch. The checkpoints are in memory, and so stay.
  void evict_all() {
    for (auto &set : sets_) set.clear();
  }

private:
  struct Fetched {
    Position *at;
    Position before;
  };

  // The pattern table, the trace cache and the checkpoint table hold the same branches.
  Outcome use_entry(const Branch &branch) {
    std::vector<const Branch *> &set = sets_[branch.pc / 2 % sets_.size()];
    auto entry = std::find(set.begin(), set.end(), &branch);
    const bool hit = entry != set.end();
    if (!hit && set.size() == ways_) set.pop_back();
    if (!hit) entry = set.insert(set.end(), &branch);
    std::rotate(set.begin(), entry, entry + 1);
    return hit ? Outcome::hit : Outcome::miss;
  }

  const Traces &traces_;
  std::size_t ways_;
  std::vector<std::vector<const Branch *>> sets_; // Each with its most recent first.
  std::vector<Position> checkpoints_;
  std::unordered_map<std::uint64_t, const Branch *> by_pc_;
  std::deque<Fetched> in_flight_;
};

} // namespace cassandra
