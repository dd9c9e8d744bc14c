// What old and young instructions, wrong paths and SMT siblings compete for.

#include "cores/one_core.hpp"

namespace leaklab {
namespace {

using namespace rv;

Cycle cycles(const Code &program, const std::string &changes = "") {
  return OutOfOrder(changes).run(program);
}

// t1 is `data` again, after so many multiplications and one addition.
Code late_base(u64 multiplications) {
  return multiplications * mul(t2, t2, zero) + add(t1, t2, data);
}

// `code` runs only on the wrong path of a branch on a0, which must be 0.
Code on_wrong_path(const Code &code) { return bne(a0, zero, 1) + ecall() + code; }

TEST(Contention, ADividerTakesNothingElseUntilItsDivisionIsDone) {
  EXPECT_EQ(cycles(5 * divu(a0, a1, a1)), depth + 5 * divide + commit);
  EXPECT_EQ(cycles(4 * divu(a0, a1, a1), "out_of_order.multipliers=2"),
            depth + 2 * divide + commit);
  EXPECT_EQ(cycles(divu(a0, a1, a1) + mul(a2, a1, a1)), depth + divide + multiply + commit);
}

TEST(Contention, AnOlderDivisionThatIsNotYetReadyStillDelaysAMultiplication) {
  // The multiplication is dispatched before the division starts, and is ready after that.
  const Code program = 3 * addi(a0, a0, 1) + divu(a0, a0, a0) + 5 * addi(a1, a1, 1) +
                       mul(a1, a1, a1) + 30 * addi(a1, a1, 1);
  EXPECT_EQ(cycles(program), depth + 3 + divide + multiply + 30 + commit);
  EXPECT_EQ(cycles(program, "out_of_order.multipliers=2"), depth + 6 + multiply + 30 + commit);
}

TEST(Contention, AYoungerDivisionThatIsReadyFirstDelaysAnOlderOne) {
  const Code older = 3 * addi(a0, a0, 1) + divu(a0, a0, a0) + 30 * addi(a0, a0, 1);
  EXPECT_EQ(cycles(older), depth + 3 + divide + 30 + commit);
  const Code both =
      3 * addi(a0, a0, 1) + divu(a0, a0, a0) + divu(a1, a2, a2) + 30 * addi(a0, a0, 1);
  EXPECT_EQ(cycles(both), depth + 1 + 2 * divide + 30 + commit);
}

TEST(Contention, OfTwoDivisionsThatAreReadyTogetherTheOlderGoesFirst) {
  const Code program = ld(t1, 64) + divu(a0, t1, t1) + divu(a1, t1, t1) + 30 * addi(a0, a0, 1);
  EXPECT_EQ(cycles(program), depth + miss + divide + 30 + commit);
}

TEST(Contention, ADivisionOnAWrongPathDelaysAnOlderOne) {
  const Code older = ld(a0, 0) + divu(a0, a0, data);
  const Cycle alone = cycles(older + on_wrong_path(nop()));
  // It starts one cycle after the load, and so holds the divider when the load is done.
  EXPECT_EQ(cycles(older + on_wrong_path(divu(a1, data, data))), alone + 1 + divide - hit);
}

TEST(Contention, YoungerDivisionsGetBetweenThoseOfAChainOnlyIfTheDividerIsFreeBeforeItsResult) {
  const Code chain = 3 * divu(a0, a0, data);
  const auto delay = [&](const std::string &changes) {
    return cycles(chain + on_wrong_path(4 * divu(a1, data, data)), changes) -
           cycles(chain + on_wrong_path(4 * nop()), changes);
  };
  EXPECT_EQ(delay(""), 0);
  EXPECT_EQ(delay("out_of_order.divider_overlap=4"), 2 * (divide - Cycle{2} * 4));
}

TEST(Contention, ADivisionOnAWrongPathThatNeverIssuesDelaysNothing) {
  const Code older = ld(a0, 0) + divu(a0, a0, data);
  EXPECT_EQ(cycles(older + on_wrong_path(ld(a1, 64) + divu(a1, a1, a1))),
            cycles(older + on_wrong_path(ld(a1, 64) + nop())));
}

TEST(Contention, AMissOnAWrongPathTakesTheMissRegisterOfAnOlderLoad) {
  const std::string one = "core.outstanding_misses=1";
  const Code older = late_base(2) + ld(a0, 64, t1);
  const Cycle alone = cycles(older + on_wrong_path(ld(a1, 0)), one);
  // The wrong path begins two cycles in, and the older load is ready after 2 * multiply + 1.
  EXPECT_EQ(cycles(older + on_wrong_path(ld(a1, 128)), one), alone + 2 + miss - (2 * multiply + 1));
}

TEST(Contention, AMissOnAWrongPathThatGetsNoMissRegisterFetchesNothing) {
  OutOfOrder machine("core.outstanding_misses=1");
  machine.run(ld(a1, 64) + divu(a0, zero, data) + on_wrong_path(ld(a2, 128)));
  EXPECT_FALSE(machine.holds(128));
}

TEST(Contention, AWrongPathStopsWhenTheIssueQueueIsFull) {
  for (const u64 waiting : {5, 12}) {
    OutOfOrder machine("out_of_order.issue_queue=8");
    machine.run(ld(a0, 64) + on_wrong_path(waiting * mul(a1, a0, a1) + ld(a2, 128)));
    EXPECT_EQ(machine.holds(128), waiting == 5);
  }
}

TEST(Order, AYoungerLoadThatIssuesFirstFetchesTheLineForAnOlderOne) {
  EXPECT_EQ(cycles(late_base(2) + ld(a0, 64, t1)), depth + 2 * multiply + 1 + miss + commit);
  EXPECT_EQ(cycles(late_base(2) + ld(a0, 64, t1) + ld(a1, 72)), depth + 1 + miss + commit);
}

// With one set of two ways, the next miss displaces the line that was used first.
const std::string two_lines = cache("l1d", 1, 2, hit);

TEST(Order, MissesFillTheCacheInTheOrderOfTheirCycles) {
  OutOfOrder machine(two_lines);
  machine.run(late_base(2) + ld(a0, 64, t1) + ld(a1, 128) + fence() + ld(a1, 192));
  EXPECT_TRUE(machine.holds(64));
  EXPECT_FALSE(machine.holds(128));
}

TEST(Order, HitsAgeTheLinesInTheOrderOfTheirCycles) {
  for (const char *policy : {"lru", "tree-plru"}) {
    OutOfOrder machine(two_lines + "l1d.replacement=" + policy);
    machine.run(ld(a0, 64));
    machine.run(late_base(2) + ld(a0, 0, t1) + ld(a1, 64) + fence() + ld(a1, 128));
    EXPECT_TRUE(machine.holds(0)) << policy;
    EXPECT_FALSE(machine.holds(64)) << policy;
  }
}

TEST(Order, YoungerMissesDisplaceTheLineOfAnOlderLoadThatIssuesLongAfterThem) {
  const Code older = late_base(30) + ld(a0, 0, t1);
  constexpr Cycle issued = depth + 30 * multiply + 1;
  EXPECT_EQ(cycles(older, two_lines), issued + hit + commit);
  EXPECT_EQ(cycles(older + ld(a1, 64) + ld(a1, 128), two_lines), issued + miss + commit);
}

TEST(WrongPath, ABranchOnItThatResolvesInTimeRedirectsIt) {
  // The inner branch is predicted taken too, and waits for a division.
  const Code inner = divu(a1, zero, data) + bne(a1, zero, 2) + ld(a2, 128) + ecall() + ld(a2, 192);
  OutOfOrder machine;
  machine.run(late_base(1) + ld(a0, 64, t1) + on_wrong_path(inner));
  EXPECT_TRUE(machine.holds(128) && machine.holds(192));
}

TEST(WrongPath, TheOutcomeOfABranchOnItThatNeverResolvesChangesNothing) {
  const auto time_with = [](u8 secret) {
    OutOfOrder machine;
    machine.byte(128) = secret;
    const Code inner = 4 * mul(t2, t2, zero) + add(t2, t2, data) + ld(a1, 128, t2) +
                       bne(a1, zero, 2) + ld(a2, 256) + ecall() + 40 * addi(a2, zero, 1);
    const Cycle time = machine.run(late_base(1) + ld(a0, 64, t1) + on_wrong_path(inner));
    EXPECT_FALSE(machine.holds(256));
    return time;
  };
  EXPECT_EQ(time_with(0), time_with(1));
}

TEST(Stores, AnAddressIssuesWithoutItsDataUnlessTheMachineCouplesThem) {
  const Code program = divu(a0, data, data) + sd(a0, 0) + ld(a1, 0);
  OutOfOrder apart;
  EXPECT_EQ(apart.run(program), depth + divide + 1 + hit);
  EXPECT_EQ(apart.count("store_bypass_violations"), 0);
  OutOfOrder coupled("out_of_order.coupled_stores=1");
  EXPECT_EQ(coupled.run(program), (depth + divide + 1) + depth + hit + commit);
  EXPECT_EQ(coupled.count("store_bypass_violations"), 1);
}

TEST(Stores, ALoadThatNeedsMoreThanAStoreHoldsWaitsUntilThatIsWritten) {
  EXPECT_EQ(cycles(sb(a0, 0) + lbu(a1, 0) + mul(a1, a1, a1)), depth + hit + multiply + commit);
  EXPECT_EQ(cycles(sb(a0, 0) + ld(a1, 0) + mul(a1, a1, a1)),
            depth + 1 + hit + hit + multiply + commit);
}

TEST(Csr, AnAccessWaitsForAllBeforeItAndAllAfterItWait) {
  EXPECT_EQ(cycles(ld(a0, 64) + frflags(a1) + ld(a2, 128), "out_of_order.serialise=5"),
            depth + miss + commit + 2 + 5 + miss + commit);
}

TEST(Fence, ItTakesTheMachinesCyclesMoreAndAllAfterAStoreConditionalWait) {
  const std::string slow = "out_of_order.fence=4\nout_of_order.serialise=5";
  EXPECT_EQ(cycles(ld(a0, 0) + fence() + ld(a1, 0), slow),
            depth + hit + commit + 1 + 4 + hit + commit);
  // With no reservation it only loads, and it has neither `aq` nor `rl`.
  const Code store_conditional = encode(0x2f, a0, 3, data, 3 << 7);
  EXPECT_EQ(cycles(store_conditional + nop(), slow), depth + hit + 1 + 1 + 5 + 1 + commit);
}

TEST(Smt, ASiblingsDivisionDelaysThisThreads) {
  const Code own = addi(a0, a0, 1) + divu(a0, a0, a0);
  EXPECT_EQ(OutOfOrder().run_beside(own, nop()), depth + 1 + divide + commit);
  EXPECT_EQ(OutOfOrder().run_beside(own, divu(a0, data, data)), depth + 2 * divide + commit);
}

TEST(Smt, SiblingsTakeTurnsAtTheDividerWhateverTheQuantum) {
  const Code own = 10 * divu(a0, data, data);
  const Code other = 200 * divu(a0, data, data);
  for (Cycle quantum = 1; quantum <= 2 * divide; ++quantum) {
    const u64 in_a_turn = (quantum + divide - 1) / divide; // That the sibling can start.
    for (const u64 lead : {0, 4})
      EXPECT_LE(OutOfOrder().run_beside(lead * nop() + own, other, quantum),
                depth + ((1 + in_a_turn) * 10 + 3) * divide)
          << quantum;
  }
}

TEST(Smt, SiblingsShareTheIssueSlots) {
  const Code additions = 400 * addi(a0, zero, 1);
  EXPECT_EQ(OutOfOrder().run_beside(additions, nop()), depth + (400 + 1 + 3) / 4 + commit);
  EXPECT_NEAR(OutOfOrder().run_beside(additions, additions), depth + 800 / 4.0 + commit, 4);
}

TEST(Smt, SiblingsShareTheMissRegisters) {
  const Code own = addi(t1, data, 0) + ld(a0, 64, t1);
  OutOfOrder machine("core.outstanding_misses=1");
  EXPECT_EQ(machine.run_beside(own, ld(a0, 128)), depth + 2 * miss + commit);
}

TEST(Smt, EachSiblingHasHalfOfTheReorderBufferWhileBothRun) {
  const std::string sixteen = "out_of_order.reorder_buffer=16";
  const Code own = ld(a0, 64) + 9 * nop() + ld(a1, 128);
  const Code waits = 20 * pause_hint();
  EXPECT_EQ(OutOfOrder(sixteen).run(own), depth + 2 + miss + commit);
  EXPECT_GE(OutOfOrder(sixteen).run_beside(own, waits), depth + 2 * (miss + commit));
}

TEST(Contention, NoMissRegistersAreNoBetterThanOne) {
  const Code misses = ld(a0, 64) + ld(a1, 128) + ld(a2, 192);
  EXPECT_EQ(OutOfOrder("core.outstanding_misses=0").run(misses),
            OutOfOrder("core.outstanding_misses=1").run(misses));
}

} // namespace
} // namespace leaklab
