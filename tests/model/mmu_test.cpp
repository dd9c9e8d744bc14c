#include "fixture.hpp"
#include "os/address_space.hpp"

namespace leaklab {
namespace {

constexpr u64 base = u64{1} << 30;

struct Translating : testing::Test {
  // The loads of page-table entries that one access makes.
  u64 loads_for(u64 address) {
    PhysicalAddress physical{};
    EXPECT_TRUE(space.translate<may_read>(address, physical));
    Counters before;
    Counters after;
    machine.hierarchy.report(before);
    port.enter(space, 0);
    port.data(0, address, physical, false, false, 0);
    machine.hierarchy.report(after);
    return after["l1d_accesses"] - before["l1d_accesses"] - 1;
  }
  void map(bool huge) { space.map(base, {base + huge_page_size, may_read, false, {}, 0, huge}); }

  PhysicalMemory memory{u64{64} << 20, 1, 1};
  SmallMachine machine;
  MemoryPort port{settings("tlb.l1i=4\ntlb.l1d=4\ntlb.l2=8\ntlb.l2_latency=7\n"), machine.hierarchy,
                  0};
  AddressSpace space{memory};
};

TEST_F(Translating, AWalkLoadsThreeEntriesAndOneNearbyOnlyTheLast) {
  map(false);
  EXPECT_EQ(loads_for(base), 3);
  EXPECT_EQ(loads_for(base + 8), 0);
  EXPECT_EQ(loads_for(base + page_size), 1);
  for (u64 page = 2; page < 32; ++page) loads_for(base + page * page_size);
  EXPECT_EQ(loads_for(base), 1);
}

TEST_F(Translating, OneEntryCoversAHugePage) {
  map(true);
  EXPECT_EQ(loads_for(base), 2);
  EXPECT_EQ(loads_for(base + huge_page_size - 1), 0);
}

TEST_F(Translating, InAVirtualMachineEachGuestAddressIsWalkedToo) {
  map(false);
  space.second_level = std::make_shared<SecondLevel>(memory);
  EXPECT_EQ(loads_for(base), 3 + 3 + 1 + 1 + 1);
  EXPECT_EQ(loads_for(base + page_size), 1 + 1 + 1);
}

} // namespace
} // namespace leaklab
