#include "fixture.hpp"

namespace leaklab {

TEST(Cache, AMissCostsMemoryAndAHitCostsTheCache) {
  SmallMachine machine;
  EXPECT_EQ(machine.load(6), 100);
  EXPECT_EQ(machine.load(6), 2);
}

TEST(Cache, LruEvictsTheLineUnusedForLongest) {
  SmallMachine machine;
  for (const u32 line : {0, 2, 4, 6, 0, 8}) machine.load(line);
  EXPECT_TRUE(machine.holds(0));
  EXPECT_FALSE(machine.holds(2));
}

TEST(Cache, TreePlruEvictsFromTheOtherHalfWhereLruWouldNot) {
  SmallMachine machine("l1d.replacement=tree-plru\n");
  for (const u32 line : {0, 2, 4, 6, 0, 8}) machine.load(line);
  EXPECT_TRUE(machine.holds(2));
  EXPECT_FALSE(machine.holds(4));
}

TEST(Cache, RandomReplacementTakesNoNoticeOfEmptyWays) {
  SmallMachine machine("l1d.replacement=random\n");
  int evictions = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    machine.load(0);
    machine.load(2);
    evictions += machine.holds(0) ? 0 : 1;
    for (const u32 line : {0, 2}) machine.hierarchy.flush(LineAddress{line}, 0);
  }
  EXPECT_NEAR(evictions, 250, 60);
}

TEST(Cache, EvictingADirtyLineCostsItsWriteBack) {
  SmallMachine machine;
  machine.store(0);
  for (const u32 line : {2, 4, 6}) machine.load(line);
  EXPECT_EQ(machine.load(8), 130);
  EXPECT_EQ(machine.load(10), 100);
}

TEST(Cache, MissesOverlapUpToTheLimit) {
  SmallMachine machine("core.outstanding_misses=2\n");
  const auto done = [&](u32 line, Cycle now) {
    return machine.hierarchy.core(0).access(LineAddress{line}, false, false, now).done;
  };
  EXPECT_EQ(done(0, 0), 100);
  EXPECT_EQ(done(1, 1), 101);
  EXPECT_EQ(done(0, 2), 100) << "a hit on a line in flight waits for it";
  EXPECT_EQ(done(2, 3), 200);
}

TEST(Cache, AFlushTakesLongerWhenTheLineIsCachedOrDirty) {
  SmallMachine machine;
  machine.load(1);
  machine.store(2);
  EXPECT_EQ(machine.hierarchy.flush(LineAddress{0}, 0), 5);
  EXPECT_EQ(machine.hierarchy.flush(LineAddress{1}, 0), 9);
  EXPECT_EQ(machine.hierarchy.flush(LineAddress{2}, 0), 39);
}

} // namespace leaklab
