#include "cores/one_core.hpp"

namespace leaklab {
namespace {

using namespace rv;

// A policy that holds nothing back.
struct Permissive : IssuePolicy {
  Wait hold(const InFlight & /*next*/) override { return {}; }
};

// The core's code is compiled with and without calls of policies, and each rule holds for both.
Cycle cycles(const Code &program, const std::string &changes = "") {
  OutOfOrder hooked(changes);
  Permissive policy;
  hooked.core->policies.add_issue_policy(policy);
  const Cycle plain = OutOfOrder(changes).run(program);
  EXPECT_EQ(hooked.run(program), plain);
  return plain;
}

TEST(Pipeline, AnInstructionPassesTheFrontEndExecutesAndCommits) {
  EXPECT_EQ(cycles(addi(a0, a0, 1)), depth + 1 + commit);
  EXPECT_EQ(cycles(ld(a0, 0)), depth + hit + commit);
  EXPECT_EQ(cycles(ld(a0, 64)), depth + miss + commit);
}

TEST(Pipeline, IndependentInstructionsGoAWidthAtATime) {
  EXPECT_EQ(cycles(40 * addi(a0, zero, 1)), depth + 40 / 4 + commit);
  EXPECT_EQ(cycles(41 * addi(a0, zero, 1)), depth + 40 / 4 + 1 + commit);
  EXPECT_EQ(cycles(40 * addi(a0, zero, 1), "out_of_order.width=2"), depth + 40 / 2 + commit);
}

TEST(Pipeline, AChainTakesTheSumOfItsLatencies) {
  EXPECT_EQ(cycles(40 * addi(a0, a0, 1)), depth + 40 + commit);
  EXPECT_EQ(cycles(9 * mul(a0, a1, a0)), depth + 9 * multiply + commit);
  EXPECT_EQ(cycles(9 * fadd(1, 1, 2)), depth + 9 * float_add + commit);
  EXPECT_EQ(cycles(fld(3, 64) + fmadd(4, 1, 2, 3)), depth + miss + float_add + commit);
}

TEST(Pipeline, EachUnitTakesOneInstructionInACycle) {
  EXPECT_EQ(cycles(40 * addi(a0, zero, 1), "out_of_order.alus=2"), depth + 40 / 2 + commit);
  EXPECT_EQ(cycles(9 * mul(a0, a1, a1)), depth + 8 + multiply + commit);
  EXPECT_EQ(cycles(9 * fadd(1, 2, 2)), depth + 8 + float_add + commit);
  EXPECT_EQ(cycles(20 * ld(a0, 0)), depth + (20 / 2 - 1) + hit + commit);
}

TEST(Pipeline, NoMoreThanAWidthIssuesInACycleHoweverManyUnitsAreFree) {
  // Five become ready together. The fifth issues a cycle late, and is the last to be done.
  const Code program = ld(a0, 64) + 4 * add(a1, a0, a0) + divu(a2, a0, a0);
  EXPECT_EQ(cycles(program), depth + miss + 1 + divide + commit);
}

TEST(Pipeline, AYoungerInstructionPassesOneThatWaits) {
  EXPECT_EQ(cycles(ld(a0, 64) + add(a1, a0, a0) + ld(a2, 128)), depth + miss + 1 + commit);
}

TEST(Pipeline, CommitIsInOrderAndAWidthAtATime) {
  EXPECT_EQ(cycles(ld(a0, 64) + 43 * nop()), depth + miss + 44 / 4);
}

TEST(Pipeline, MissesOverlapAsFarAsThereAreSlots) {
  EXPECT_EQ(cycles(ld(a0, 64) + ld(a1, 128)), depth + miss + commit);
  EXPECT_EQ(cycles(ld(a0, 64) + ld(a1, 128), "core.outstanding_misses=1"),
            depth + 2 * miss + commit);
}

// In the next four, the last load overlaps the first one's miss only if there is room for it.
constexpr Cycle after_its_commit = depth + 2 * (miss + commit);

TEST(Pipeline, AFullReorderBufferStopsDispatchUntilItsOldestCommits) {
  const std::string eight = "out_of_order.reorder_buffer=8";
  EXPECT_EQ(cycles(ld(a0, 64) + 6 * nop() + ld(a1, 128), eight), depth + 1 + miss + commit);
  EXPECT_EQ(cycles(ld(a0, 64) + 7 * nop() + ld(a1, 128), eight), after_its_commit);
}

TEST(Pipeline, OnlyAnInstructionThatWritesARegisterNeedsAFreeOne) {
  const std::string eight_spare = "out_of_order.registers=40";
  EXPECT_EQ(cycles(ld(a0, 64) + 7 * nop() + ld(a1, 128), eight_spare), depth + 2 + miss + commit);
  EXPECT_EQ(cycles(ld(a0, 64) + 7 * addi(a2, zero, 1) + ld(a1, 128), eight_spare),
            after_its_commit);
}

TEST(Pipeline, ALoadHoldsItsPlaceInTheLoadQueueUntilItCommits) {
  const std::string four = "out_of_order.load_queue=4";
  EXPECT_EQ(cycles(ld(a0, 64) + 2 * ld(a2, 0) + ld(a1, 128), four), depth + 1 + miss + commit);
  EXPECT_EQ(cycles(ld(a0, 64) + 3 * ld(a2, 0) + ld(a1, 128), four), after_its_commit);
}

TEST(Pipeline, AnInstructionLeavesTheIssueQueueWhenItIssuesAndALoadWhenItIsDone) {
  const std::string four = "out_of_order.issue_queue=4";
  EXPECT_EQ(cycles(ld(a0, 64) + 2 * add(a2, a0, a0) + ld(a1, 128), four),
            depth + miss + 1 + commit);
  EXPECT_EQ(cycles(ld(a0, 64) + 3 * add(a2, a0, a0) + ld(a1, 128), four),
            depth + 2 * miss + commit);
}

TEST(Pipeline, AStoreHoldsItsPlaceInTheStoreQueueUntilItIsWritten) {
  // A store takes one cycle for its address, and then goes to the cache.
  const Code five = sd(a0, 64) + 3 * sd(a0, 0) + sd(a0, 128);
  EXPECT_EQ(cycles(five, "out_of_order.store_queue=4"), depth + 2 * (1 + miss));
}

TEST(Pipeline, AStoreGoesToTheCacheOnlyOnceAllBeforeItHaveCommitted) {
  EXPECT_EQ(cycles(ld(a0, 64) + sd(a1, 128)), depth + miss + commit + miss);
}

TEST(Pipeline, ALoadTakesItsValueFromAStoreThatIsStillWaitingForItsLine) {
  const Code uses = 10 * divu(a1, a1, a1);
  EXPECT_EQ(cycles(sd(a0, 64) + ld(a1, 64) + uses), depth + hit + 10 * divide + commit);
  EXPECT_EQ(cycles(sd(a0, 64) + ld(a1, 72) + uses), depth + miss + 10 * divide + commit);
}

// The store's address is known two cycles after a division: one to add, and one to issue.
Code late_store() { return divu(t1, zero, data) + add(t1, t1, data) + sd(data, 0, t1); }
constexpr Cycle address_known = depth + divide + 2;

TEST(Pipeline, ALoadPassesAStoreToAnotherAddress) {
  EXPECT_EQ(cycles(late_store() + ld(a0, 64)), depth + miss + commit);
}

TEST(Pipeline, ALoadThatPassedAStoreToItsAddressIsFetchedAgainAndNextTimeWaits) {
  OutOfOrder machine;
  EXPECT_EQ(machine.run(late_store() + ld(a0, 0)), address_known + depth + hit + commit);
  EXPECT_EQ(machine.hart.reg[a0], OneCore::data);
  machine.run(late_store() + ld(a0, 0)); // The store joined its set only after it had issued.
  EXPECT_EQ(machine.count("store_bypass_violations"), 1);
}

TEST(Pipeline, ALoadThatPassedAStoreGivesTheStaleValueToItsDependents) {
  OutOfOrder machine;
  machine.byte(0) = 192;
  machine.run(late_store() + lbu(a0, 0) + add(a0, a0, data) + ld(a1, 0, a0));
  EXPECT_TRUE(machine.holds(192));
}

// A branch that has not been seen is predicted taken.
TEST(Pipeline, AfterAMispredictionFetchStartsAgainWhenTheBranchResolves) {
  EXPECT_EQ(cycles(bne(zero, zero, 1) + nop()), (depth + 1) + depth + 1 + commit);
  EXPECT_EQ(cycles(ld(a0, 64) + bne(a0, zero, 1) + nop()), (depth + miss + 1) + depth + 1 + commit);
}

TEST(Pipeline, ALongWrongPathLeavesTheReorderBufferAWidthAtATime) {
  const Code program = ld(a0, 64) + bne(a0, zero, 2) + nop() + ecall() + 80 * nop();
  EXPECT_EQ(cycles(program), (depth + miss + 1) + 80 / 4 + depth / 2 + 1 + commit);
}

TEST(Pipeline, ATakenBranchEndsItsFetchGroupAndCostsTwoMoreIfDecodeMustFindItsTarget) {
  for (const Code &taken : {jal(zero, 1), beq(zero, zero, 1)}) {
    OutOfOrder machine;
    EXPECT_EQ(machine.run(taken + 2 * nop()), 1 + 2 + depth + 1 + commit);
    EXPECT_EQ(machine.run(taken + 2 * nop()), 1 + depth + 1 + commit);
  }
}

TEST(Pipeline, AReturnIsPredictedTheFirstTime) {
  OutOfOrder machine;
  machine.run(jal(ra, 1) + ecall() + jalr(zero, ra));
  EXPECT_EQ(machine.count("branch_mispredictions"), 0);
}

// `code` runs only on the wrong path of a branch that waits for a miss.
Code wrong_path(const Code &code) { return ld(a0, 64) + bne(a0, zero, 1) + ecall() + code; }

TEST(Pipeline, AWrongPathLeavesItsLoadsInTheCacheAndNothingElse) {
  OutOfOrder machine;
  machine.run(wrong_path(ld(a1, 128) + addi(a2, zero, 7) + sd(a2, 0) + sd(a2, 192)));
  EXPECT_TRUE(machine.holds(128));
  EXPECT_FALSE(machine.holds(192));
  EXPECT_EQ(machine.hart.reg[a2], 0);
  EXPECT_EQ(machine.byte(0), 0);
  EXPECT_EQ(machine.core->instructions, 2);
}

TEST(Pipeline, ALoadOnAWrongPathMustIssueBeforeTheBranchResolves) {
  // The first address is ready in the last cycle before that, and the second one cycle later.
  OutOfOrder machine;
  machine.hart.reg[a1] = OneCore::data;
  const Code address = 4 * divu(a2, a2, a1) + 4 * mul(a2, a2, zero) + add(a2, a2, a1);
  constexpr Cycle fetched = 1, ready = fetched + depth + 4 * divide + 4 * multiply + 1;
  static_assert(ready + 2 == depth + miss);
  machine.run(wrong_path(address + 2 * addi(a2, a2, 0) + ld(a3, 128, a2) + addi(a2, a2, 0) +
                         ld(a3, 192, a2)));
  EXPECT_TRUE(machine.holds(128));
  EXPECT_FALSE(machine.holds(192));
}

TEST(Pipeline, AStoreOnAWrongPathForwardsToThatPathsLoads) {
  OutOfOrder machine;
  machine.run(wrong_path(addi(a1, data, 256) + sd(a1, 0) + ld(a2, 0) + ld(a3, 0, a2)));
  EXPECT_TRUE(machine.holds(256));
}

TEST(Pipeline, AWrongPathEndsAtAFenceAndWhenTheReorderBufferIsFull) {
  OutOfOrder fenced;
  fenced.run(wrong_path(fence() + ld(a1, 128)));
  EXPECT_FALSE(fenced.holds(128));

  OutOfOrder small("out_of_order.reorder_buffer=8");
  small.run(wrong_path(5 * nop() + ld(a1, 128) + nop() + ld(a1, 192)));
  EXPECT_TRUE(small.holds(128));
  EXPECT_FALSE(small.holds(192));
}

TEST(Pipeline, NoLoadPassesAFence) {
  EXPECT_EQ(cycles(ld(a0, 64) + fence() + ld(a1, 128)), depth + miss + commit + 1 + miss + commit);
}

TEST(Pipeline, TheTimerWaitsForAllBeforeItAndAllAfterItWait) {
  OutOfOrder machine;
  machine.run(rdcycle(a0) + ld(a1, 64) + rdcycle(a2));
  EXPECT_EQ(machine.hart.reg[a2] - machine.hart.reg[a0], 1 + miss + commit + 1);
}

TEST(Pipeline, AnInstructionInTwoLinesIsFetchedAsIfItWereFirstInTheSecond) {
  // As many instructions come before the load in both programs. They fill a line, or a page.
  for (const u64 before : {u64{16}, page_size / 4}) {
    const Code across = shifted((before - 1) * nop() + ld(a0, 64));
    const Code aligned = before * nop() + ld(a0, 64) + nop();
    EXPECT_EQ(cycles(across, "l1i.latency=3"), cycles(aligned, "l1i.latency=3"));
    EXPECT_EQ(OutOfOrder().run(across, false), OutOfOrder().run(aligned, false));
  }
}

TEST(Pipeline, AJumpInTwoLinesBringsBothIntoTheCache) {
  OutOfOrder machine;
  machine.run(shifted(15 * nop() + jal(zero, 32) + 33 * nop()), false);
  const auto holds = [&](u64 line) {
    const LineAddress address = line_of(PhysicalAddress{OneCore::code + line * line_size});
    return machine.caches().l1i.find(address) != Cache::absent;
  };
  EXPECT_TRUE(holds(1));
  EXPECT_FALSE(holds(2));
}

TEST(Pipeline, ALineOfCodeThatMissesStallsFetch) {
  EXPECT_EQ(OutOfOrder().run(nop(), false), (miss - 1) + depth + 1 + commit);
}

struct CriticalAccesses : CacheObserver {
  void on_access(u32 /*slot*/, bool critical) override { seen += critical ? "C" : "-"; }
  std::string seen;
};

TEST(EitherCore, TellsTheCacheWhichAccessesAreCritical) {
  for (const char *kind : {"", OneCore::out_of_order}) {
    OneCore machine(kind);
    CriticalAccesses observer;
    machine.caches().l1d.observe(observer);
    const Code each_kind = ld(a0, 0) + sd(a0, 128) + ld(a0, 252); // The last lies in two lines.
    machine.run(set_scf(1) + each_kind + set_scf(0) + each_kind);
    EXPECT_EQ(observer.seen, "CCCC----") << kind;
  }
}

TEST(Pipeline, AnAccessOnAWrongPathIsCriticalToo) {
  OutOfOrder machine;
  CriticalAccesses observer;
  machine.caches().l1d.observe(observer);
  machine.run(set_scf(1) + wrong_path(ld(a1, 128)));
  EXPECT_EQ(observer.seen, "CC");
}

} // namespace
} // namespace leaklab
