// The rules of fence.t and of DAWG, on a kernel that runs no program.

#include "fixture.hpp"
#include "os/kernel.hpp"

namespace leaklab {
namespace {

std::string job(const std::string &defense, const std::string &changes) {
  std::istringstream machine(
      cache("l1i", 2, 4, 1) + cache("l1d", 2, 4, 2) +
      "cores=1\nthreads_per_core=1\nclock_mhz=1\nquantum=100\nmemory.size=16777216\n"
      "memory.latency=100\nmemory.snoop_latency=0\nflush.walk=4\nflush.absent=5\nflush.present=9\n"
      "core.outstanding_misses=0\ncore.multiply=1\ncore.divide=1\ncore.float_operation=1\n"
      "core.float_divide=1\ncore.mispredict=1\ncore.pause=0\ncore.narrow_load=0\ncore.replay=0\n"
      "core.split_fetch=0\ncore.iterative=0\ncore.renames=1\nkernel.time_slice=100000\n"
      "kernel.trap_cycles=50\nkernel.switch_cycles=200\nkernel.entry_lines=2\n"
      "kernel.switch_lines=8\nkernel.thread_lines=0\nnoise.memory_jitter=0\nnoise.timer_jitter=0\n"
      "noise.interrupt_period=0\nnoise.interrupt_lines=0\nnoise.device_lines=0\n" +
      changes);
  std::string text = "seed=1\ncycle_limit=1\nwindow.start=0\nwindow.end=0\n";
  for (std::string line; std::getline(machine, line);) text += "machine." + line + "\n";
  std::istringstream options(defense);
  for (std::string word; options >> word;) text += "defenses.0." + word + "\n";
  return text;
}

struct Booted {
  explicit Booted(const std::string &defense, const std::string &changes = "")
      : kernel(settings(job(defense, changes))) {}

  void launch(unsigned domain, unsigned index = 0) {
    Process process;
    process.domain = domain;
    process.space = std::make_shared<AddressSpace>(kernel.memory);
    Thread &thread = kernel.add_thread(kernel.add_process(process), {}, u64{1} << index, 0);
    kernel.defenses.front()->on_launch(thread);
    if (Cpu &host = kernel.cpus[index]; host.current == nullptr)
      host.schedule(), host.leave_kernel();
  }
  // Returns the cycles from the trap to the next program's start.
  Cycle yield() {
    const Cycle start = cpu.core->cycle += 1000;
    cpu.enter_kernel(), cpu.schedule(), cpu.leave_kernel();
    return cpu.core->cycle - start;
  }
  Request request(u32 line, unsigned domain, Access access) {
    return {LineAddress{line}, access, cpu.core->cycle += 1000, {.domain = domain}};
  }
  Cycle access(u32 line, unsigned domain, Access kind = Access::load) {
    const Request made = request(line, domain, kind);
    return caches.access(made).done - made.at;
  }
  bool holds(u32 line, unsigned domain) {
    return caches.l1d.find(request(line, domain, Access::load)) != Cache::absent;
  }
  u64 count(const std::string &name) {
    Counters counters;
    kernel.defenses.front()->report(counters);
    return counters[name];
  }

  Kernel kernel;
  Cpu &cpu = kernel.cpus.front();
  PrivateCaches &caches = cpu.port.caches;
};

const std::string fence = "name=fence-t flush_at=switch l2=clear pad=0 slice=0 ";
const std::string dawg = "name=dawg domains=2 levels=all ";
const std::string with_l2 = cache("l2", 8, 4, 10), with_llc = cache("llc", 2, 4, 20);

TEST(FenceT, LeavesNoLineInTheCoreNotEvenTheKernels) {
  Booted machine(fence, with_l2);
  machine.launch(0), machine.launch(1);
  machine.access(1, 0, Access::store), machine.caches.fetch(LineAddress{2}, 0);
  machine.yield();
  for (Cache *each : {&machine.caches.l1i, &machine.caches.l1d, machine.caches.l2()})
    for (u32 slot = 0; slot < each->slots(); ++slot) EXPECT_FALSE(each->line(slot).valid());
}

TEST(FenceT, TakesAsLongWithEveryLineDirtyAsWithNone) {
  Booted machine(fence, with_l2);
  machine.launch(0), machine.launch(1);
  const Cycle clean = machine.yield();
  for (u32 line = 0; line < 64; ++line) machine.access(line, 1, Access::store);
  EXPECT_EQ(machine.yield(), clean);
  EXPECT_EQ(machine.count("fence_overruns"), 0);
}

TEST(FenceT, CountsItsPadFromTheEndOfTheSliceHoweverLateTheTrapIs) {
  for (const Cycle late : {0, 700}) {
    Booted machine(fence + "pad=9000");
    machine.launch(0), machine.launch(1);
    const Cycle end = machine.cpu.preempt_at;
    machine.cpu.core->cycle = end + late;
    ++machine.cpu.core->instructions;
    machine.cpu.enter_kernel(), machine.cpu.preempt_if_due(), machine.cpu.leave_kernel();
    EXPECT_EQ(machine.cpu.core->cycle, end + 9000);
  }
}

TEST(FenceT, CountsASwitchThatOutlastsItsPad) {
  Booted machine(fence + "pad=10");
  machine.launch(0), machine.launch(1);
  EXPECT_GT(machine.yield(), 10);
  EXPECT_EQ(machine.count("fence_overruns"), 1);
}

TEST(FenceT, HoldsTheCoreForAWholeSliceIfAsked) {
  Booted machine(fence + "pad=9000 slice=20000");
  machine.launch(0), machine.launch(1);
  machine.yield();
  EXPECT_EQ(machine.yield(), 20000 - 1000 + 9000);
}

TEST(FenceT, PartsTwoProcessesOfOneDomainUnlessToldNotTo) {
  for (const auto &[where, fences] : {std::pair("switch", 1), {"domain", 0}}) {
    Booted machine(fence + "flush_at=" + where);
    machine.launch(0), machine.launch(0);
    machine.yield();
    EXPECT_EQ(machine.count("fences"), fences);
  }
}

TEST(FenceT, ClearsWhatAnIdleSiblingHasLeft) {
  Booted machine(fence, "threads_per_core=2\n");
  machine.launch(0);
  machine.access(1, 0);
  machine.cpu.remove(*machine.cpu.current);
  machine.launch(1, 1);
  EXPECT_EQ(machine.count("fences"), 1);
  EXPECT_FALSE(machine.holds(1, 0));
}

// Which of a domain's lines hit, as it goes round more of them than fit.
std::vector<Cycle> latencies(Booted &machine, unsigned domain, u32 others_lines) {
  std::vector<Cycle> seen;
  Random order(1, "order");
  for (u32 step = 0; step < 200; ++step) {
    seen.push_back(machine.access(order.below(14), domain));
    if (others_lines != 0) machine.access(step * step % others_lines, 1 - domain);
  }
  return seen;
}

TEST(FenceT, RestartsRandomReplacement) {
  const auto after = [](u32 misses) {
    Booted machine(fence, "l1d.replacement=random\n");
    machine.launch(0), machine.launch(1);
    for (u32 line = 0; line < misses; ++line) machine.access(line, 0);
    machine.yield();
    return latencies(machine, 1, 0);
  };
  EXPECT_EQ(after(1), after(2));
}

TEST(Dawg, NeitherHitsNorFlushesAnotherDomainsCopy) {
  Booted machine(dawg, with_l2 + with_llc);
  machine.access(1, 0);
  const Request flush = machine.request(1, 1, Access::flush);
  EXPECT_EQ(machine.kernel.hierarchy.flush(flush), flush.at + 5);
  EXPECT_EQ(machine.access(1, 1), 100);
  EXPECT_EQ(machine.access(1, 0), 2);
}

TEST(Dawg, GivesADomainTheSameTimesWhateverAnotherDoesUnderEachPolicy) {
  for (const std::string policy : {"lru", "tree-plru", "srrip", "random"}) {
    std::string changes = cache("llc", 1, 8, 20) + cache("l1d", 1, 8, 2) + "llc.inclusive=1\n";
    for (const char *level : {"l1d", "llc"})
      changes.append(level).append(".replacement=").append(policy).append("\n");
    for (const unsigned domain : {0, 1}) {
      Booted alone(dawg, changes), beside(dawg, changes);
      EXPECT_EQ(latencies(alone, domain, 0), latencies(beside, domain, 13)) << policy;
    }
  }
}

TEST(Dawg, KeepsInclusionWithinEachDomain) {
  Booted machine(dawg, cache("llc", 1, 4, 20) + "llc.inclusive=1\n");
  machine.access(0, 0), machine.access(0, 1);
  machine.access(1, 1), machine.access(3, 1); // They share its set in the LLC, and not in the L1D.
  EXPECT_FALSE(machine.holds(0, 1));
  EXPECT_TRUE(machine.holds(0, 0));
}

TEST(Dawg, WritesBackIntoTheWritersOwnCopy) {
  Booted machine(dawg, with_l2);
  machine.access(0, 0, Access::store), machine.access(0, 1);
  machine.access(2, 0), machine.access(4, 0);
  Cache &l2 = *machine.caches.l2();
  EXPECT_TRUE(l2.line(l2.find(machine.request(0, 0, Access::load))).dirty());
  EXPECT_FALSE(l2.line(l2.find(machine.request(0, 1, Access::load))).dirty());
}

} // namespace
} // namespace leaklab
