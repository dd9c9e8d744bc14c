#include <cassandra/btu.hpp>
#include <cassandra/compressor.hpp>

#include "fixture.hpp"

namespace leaklab {
namespace {

using cassandra::BranchTraceUnit;
using cassandra::Hint;
using Targets = std::vector<u64>;

constexpr u64 pc = 0x40000;

// Stores the branches, which lie 4 bytes apart, and reads them back.
cassandra::Traces stored(const std::vector<Targets> &branches) {
  std::string bytes(8, '\0');
  for (u64 index = 0; index < branches.size(); ++index) {
    cassandra::Compressor compressor(pc + 4 * index, 4);
    for (const u64 target : branches[index]) compressor.add(target);
    cassandra::write_branch(bytes, compressor.finish());
  }
  return cassandra::Traces(bytes);
}

// Loops within loops, over near targets and far ones.
Targets nested(Random &random, int depth) {
  const std::array<u64, 5> targets{pc + 4, pc - 20, pc + 4094, pc - 4096, pc + (1 << 20)};
  if (depth == 0)
    return Targets(1 + random.below(random.below(9) == 0 ? 700 : 4), targets[random.below(5)]);
  Targets all;
  for (u64 parts = 1 + random.below(4); parts != 0; --parts) {
    const Targets part = nested(random, depth - 1);
    for (u64 times = 1 + random.below(6); times != 0; --times)
      all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

Targets loop(u64 trips, u64 times) {
  Targets all;
  for (u64 i = 1; i <= trips * times; ++i) all.push_back(i % trips == 0 ? pc + 4 : pc - 8);
  return all;
}

TEST(Traces, DecodingGivesBackTheRawTraceAndThenStartsAgain) {
  for (u64 seed = 0; seed < 300; ++seed) {
    Random random(seed, "traces");
    const Targets raw = nested(random, static_cast<int>(seed % 5));
    const cassandra::Branch branch = stored({raw}).branches[0];
    cassandra::Position at;
    for (u64 i = 0; i < 2 * raw.size(); ++i)
      ASSERT_EQ(cassandra::replay(branch, at), raw[i % raw.size()]) << seed << " at " << i;
  }
}

TEST(Traces, ALoopIsOnePatternHoweverOftenItRuns) {
  const cassandra::Branch branch = stored({loop(10, 100'000)}).branches[0];
  EXPECT_EQ(branch.hint, Hint::short_trace);
  EXPECT_EQ(branch.patterns.size(), 2);
  EXPECT_EQ(branch.trace.size(), 2); // With the End of Trace.
}

TEST(Traces, OneTargetNeedsNoTraceAndTooManyFarOnesGetNone) {
  Targets scattered;
  for (u64 i = 1; i <= 65; ++i) scattered.push_back(i << 20);
  const cassandra::Traces traces = stored({Targets(1000, pc + 64), scattered});
  EXPECT_EQ(traces.branches[0].hint, Hint::single_target);
  EXPECT_EQ(traces.branches[1].hint, Hint::untraced);
}

TEST(Traces, ADamagedOneIsRefused) {
  std::string bytes(8, '\0');
  cassandra::write_branch(bytes, {pc, Hint::short_trace, 4, {}, {{2, 1}}, {{0, 2, 1}, {0, 0, 0}}});
  EXPECT_THROW(cassandra::Traces{bytes}, std::runtime_error);
  EXPECT_THROW(cassandra::Traces{bytes.substr(0, 20)}, std::runtime_error);
}

TEST(Unit, ASquashUndoesFetchesBackToTheLastCommit) {
  const cassandra::Traces traces = stored({loop(2, 1)});
  BranchTraceUnit unit(traces, 16, 16);
  EXPECT_EQ(unit.fetch(pc).target, pc - 8);
  EXPECT_EQ(unit.fetch(pc).target, pc + 4);
  unit.commit();
  unit.squash();
  EXPECT_EQ(unit.fetch(pc).target, pc + 4);
}

TEST(Unit, AnEvictedBranchMissesAndGoesOnFromItsCheckpoint) {
  using Found = BranchTraceUnit::Outcome;
  const cassandra::Traces traces = stored({loop(3, 1), loop(3, 1), loop(3, 1)});
  BranchTraceUnit unit(traces, 2, 2);
  for (const u64 each : {pc, pc + 4, pc, pc + 8}) unit.fetch(each);
  EXPECT_EQ(unit.fetch(pc + 8).outcome, Found::hit);
  EXPECT_EQ(unit.fetch(pc + 4).outcome, Found::miss);
  unit.evict_all();
  const BranchTraceUnit::Answer third = unit.fetch(pc);
  EXPECT_TRUE(third.outcome == Found::miss && third.target == pc + 4);
  EXPECT_EQ(unit.fetch(pc + 12).outcome, Found::untraced);
}

} // namespace
} // namespace leaklab
