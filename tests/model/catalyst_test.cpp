#include <cstring>

#include "defenses/catalyst/secure_pages.hpp"
#include "fixture.hpp"
#include "twins/catalyst.hpp"

namespace leaklab {
namespace {

constexpr u64 base = 0x10000;
constexpr u64 quota = 4;
constexpr u64 llc_lines_per_slice = 128 * u64{6};

// Devices start out in the ways that become secure.
std::string sliced_machine(int slices) {
  return cache("llc", 128 * slices, 6, 20) + "llc.slices=" + std::to_string(slices) +
         "\nllc.device_way=0\n";
}

// Up to three VMs that do whatever a seed says. Each fills its secure pages with its own number.
template <typename VmMonitor> class Cloud {
public:
  Cloud(int slices, u64 seed) : machine_(sliced_machine(slices)), random_(seed, "cloud") {
    monitor_.boot();
  }

  // Returns what went wrong, if anything did.
  std::string step() {
    const unsigned vm = random_.below(3);
    if (!vms_.contains(vm)) return launch(vm);
    Vm &own = vms_.at(vm);
    const u64 page = base + random_.below(quota) * page_size;
    switch (random_.below(6)) {
    case 0: thrash(); break;
    case 1: flush(own, page); break;
    case 2: terminate(vm); break;
    case 3:
      if (own.space.is_substituted(page))
        SecurePages::unmap_sp(own.space, page, page_size, port_, 0);
      break;
    default:
      if (!own.space.is_substituted(page)) own.pages.map_sp(own.space, page, page_size, port_, 0);
    }
    return audit();
  }

private:
  struct Vm {
    SecurePages pages;
    AddressSpace space;
    bool flushed_its_own = false;
  };

  std::string launch(unsigned vm) {
    std::vector<PhysicalAddress> given;
    try {
      given = monitor_.alloc_secure_pages(vm, quota);
    } catch (Errno) {
      return ""; // A hash that is not linear leaves a small pool.
    }
    for (const PhysicalAddress page : given)
      if (!holds_only(page, 0)) return "a new VM sees an earlier one's data";
    AddressSpace &space =
        vms_.try_emplace(vm, Vm{{given, Errno::over_quota}, AddressSpace(memory_)})
            .first->second.space;
    space.map(base, {base + quota * page_size, may_read | may_write, false, nullptr, 0});
    space.write(base, std::vector<u8>(quota * page_size, vm + 1));
    return "";
  }

  void terminate(unsigned vm) {
    vms_.erase(vm);
    monitor_.release_secure_pages(vm);
  }

  void flush(Vm &vm, u64 page) {
    PhysicalAddress line{};
    if (!vm.space.template translate<may_read>(page + random_.below(page_size), line)) return;
    machine_.hierarchy.flush(line_of(line), 0);
    vm.flushed_its_own |= vm.space.is_substituted(page);
  }

  void thrash() {
    for (u64 i = 0; i < 16 * llc_lines_per_slice; ++i) {
      const u32 line = (1 << 28) + random_.below(1 << 20);
      if (i % 4 == 0)
        machine_.hierarchy.device_write(LineAddress{line});
      else
        machine_.store(line, 1);
    }
  }

  bool holds_only(PhysicalAddress page, u8 value) {
    return std::all_of(memory_.host(page), memory_.host(page) + page_size,
                       [value](u8 byte) { return byte == value; });
  }

  std::string audit() {
    for (auto &[number, vm] : vms_) {
      for (u64 page = base; page < base + quota * page_size; page += page_size) {
        PhysicalAddress frame{};
        if (!vm.space.template translate<may_read>(page, frame) || !holds_only(frame, number + 1))
          return "a page holds another VM's data";
        if (!vm.space.is_substituted(page) || vm.flushed_its_own) continue;
        const u64 before = port_.caches.llc_misses;
        for (u64 at = 0; at < page_size; at += line_size) machine_.load(raw(line_of(frame + at)));
        if (port_.caches.llc_misses != before) return "a secure page missed the LLC";
      }
    }
    return "";
  }

  PhysicalMemory memory_{u64{256} << 20, 1, 1};
  SmallMachine machine_;
  MemoryPort port_{settings("tlb.l1i=4\ntlb.l1d=4\ntlb.l2=8\ntlb.l2_latency=7\n"),
                   machine_.hierarchy, 0};
  Cycle now_ = 0;
  VmMonitor monitor_{settings("ways=2\nquota=4\n"), memory_, port_, now_};
  std::map<unsigned, Vm> vms_;
  Random random_;
};

template <typename VmMonitor> std::string first_fault(int slices) {
  for (u64 seed = 0; seed < 4; ++seed) {
    Cloud<VmMonitor> cloud(slices, seed);
    for (int step = 0; step < 300; ++step)
      if (std::string fault = cloud.step(); !fault.empty()) return fault;
  }
  return "";
}

TEST(Catalyst, ASecurePageNeverMissesAndNeverShowsAnotherVmsData) {
  for (const int slices : {4, 6, 8}) EXPECT_EQ(first_fault<Monitor>(slices), "") << slices;
}

TEST(Catalyst, TheCheckAtBootCatchesAPinWithoutTheFlush) {
  EXPECT_THROW(first_fault<SkipsTheFlush>(4), RunFailed);
}

TEST(Catalyst, ThePropertyCatchesEachTwin) {
  EXPECT_EQ(first_fault<SkipsTheFlushAndTheCheck>(4), "a secure page missed the LLC");
  EXPECT_EQ(first_fault<SkipsPinningAgain>(4), "a secure page missed the LLC");
}

TEST(Catalyst, TwoWaysOfTheServersLlcHold512PagesAndAQuotaIsKept) {
  PhysicalMemory memory(u64{256} << 20, 1, 1);
  SmallMachine machine(cache("llc", 2048 * 8, 20, 20) + "llc.slices=8\n");
  MemoryPort port(settings(""), machine.hierarchy, 0);
  Monitor monitor(settings("ways=2\nquota=8\n"), memory, port, machine.now);
  monitor.boot();
  EXPECT_EQ(monitor.pool_pages(), 512);
  EXPECT_THROW(monitor.alloc_secure_pages(0, 9), Errno);
  for (unsigned vm = 0; vm < 64; ++vm) EXPECT_EQ(monitor.alloc_secure_pages(vm, 8).size(), 8);
  EXPECT_THROW(monitor.alloc_secure_pages(64, 1), Errno);
}

TEST(Cat, AMaskLimitsFillsButAHitMayBeInAnyWay) {
  SmallMachine machine(cache("llc", 1, 4, 20));
  machine.hierarchy.set_class_ways(0, {0, 2});
  machine.hierarchy.set_class_ways(1, {2, 4});
  machine.hierarchy.core(1).service_class = 1;
  machine.load(1);
  for (u32 line = 10; line < 20; ++line) machine.load(line, 1);
  EXPECT_TRUE(machine.holds(1));
  EXPECT_FALSE(machine.holds(17, 1));
  EXPECT_EQ(machine.load(1, 1), 20);
}

TEST(Cat, HasFourClassesOfAtLeastTwoWays) {
  SmallMachine machine(cache("llc", 1, 4, 20));
  EXPECT_THROW(machine.hierarchy.set_class_ways(4, {0, 2}), BadInput);
  EXPECT_THROW(machine.hierarchy.set_class_ways(0, {3, 4}), BadInput);
  EXPECT_THROW(machine.hierarchy.set_class_ways(0, {3, 5}), BadInput);
}

TEST(Cat, EveryPolicyKeepsToItsWays) {
  for (const char *policy : {"lru", "tree-plru", "random"}) {
    Replacement replacement(policy, 1, 8, Random(1, policy));
    for (int i = 0; i < 100; ++i) {
      const u32 way = replacement.victim(0, {3, 6});
      EXPECT_TRUE(way >= 3 && way < 6) << policy;
      replacement.touch(way);
    }
  }
}

} // namespace
} // namespace leaklab
