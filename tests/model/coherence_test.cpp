#include "fixture.hpp"

namespace leaklab {
namespace {

std::string three_levels() { return cache("l2", 2, 8, 12) + cache("llc", 2, 10, 40); }

} // namespace

TEST(Coherence, ASecondReaderSharesAndAWriterInvalidates) {
  SmallMachine machine(three_levels());
  machine.load(0, 0);
  EXPECT_EQ(machine.state(0, 0), Coherence::exclusive);
  EXPECT_EQ(machine.load(0, 1), 40);
  EXPECT_EQ(machine.state(0, 0), Coherence::shared);
  machine.store(0, 1);
  EXPECT_EQ(machine.state(0, 1), Coherence::modified);
  EXPECT_EQ(machine.load(0, 0), 40) << "the L2's copy must be gone too";
}

TEST(Coherence, OnlyALineThatOneCoreOwnsCostsTheSnoop) {
  SmallMachine machine(three_levels() + "cores=3\nmemory.snoop_latency=25\n");
  machine.load(0, 0);
  EXPECT_EQ(machine.load(0, 1), 65);
  EXPECT_EQ(machine.load(0, 2), 40);
}

TEST(Coherence, TheL2CatchesWhatTheL1Evicts) {
  SmallMachine machine(three_levels());
  for (const u32 line : {0, 2, 4, 6, 8}) machine.load(line);
  EXPECT_EQ(machine.load(0), 12);
}

TEST(Coherence, AnEvictionFromTheLlcReachesEveryCore) {
  SmallMachine machine(three_levels());
  machine.load(0, 0);
  for (u32 line = 2; line <= 20; line += 2) machine.load(line, 1);
  EXPECT_EQ(machine.load(0, 0), 100);
}

TEST(Coherence, AFlushReachesEveryCore) {
  SmallMachine machine(three_levels());
  machine.load(0, 0);
  machine.load(0, 1);
  machine.hierarchy.flush(LineAddress{0}, machine.now);
  EXPECT_FALSE(machine.holds(0, 0));
  EXPECT_EQ(machine.load(0, 1), 100);
}

TEST(Coherence, RandomTrafficNeverLeavesAnOwnerBesideAnotherCopy) {
  SmallMachine machine(three_levels());
  Random random(1, "traffic");
  for (int step = 0; step < 50'000; ++step) {
    const auto line = static_cast<u32>(random.below(30));
    const auto core = static_cast<unsigned>(random.below(2));
    random.below(3) == 0 ? machine.store(line, core) : machine.load(line, core);
    if (machine.state(line, core) >= Coherence::exclusive) {
      ASSERT_FALSE(machine.holds(line, 1 - core));
    }
    ASSERT_LE(machine.state(line, 1 - core), Coherence::shared);
  }
}

} // namespace leaklab
