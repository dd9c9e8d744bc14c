#include <list>

#include "fixture.hpp"
#include "prefetchers/lru_table.hpp"

namespace leaklab {
namespace {

// A core whose L1D is large enough to keep all that a test loads.
struct Prefetching : SmallMachine {
  explicit Prefetching(const std::string &kind)
      : SmallMachine(cache("l1d", 64, 8, 2) + "prefetcher.kind=" + kind +
                     "\nprefetcher.entries=4\nprefetcher.pc_bits=8\nprefetcher.degree=1\n"
                     "prefetcher.region=1024\nprefetcher.generations=1\n") {}

  void read(u64 pc, std::initializer_list<u64> lines) {
    for (const u64 line : lines)
      port.data(pc, 0, PhysicalAddress{line * line_size}, false, false, 0);
  }

  MemoryPort port{settings(""), hierarchy, 0};
};

TEST(LruTable, HoldsWhatAListInTheOrderOfUseHolds) {
  Random random(1, "keys");
  for (const u64 capacity : {1, 2, 24}) {
    LruTable<u64> table(capacity);
    std::list<std::pair<u64, u64>> listed;
    for (u64 step = 0; step < 5000; ++step) {
      const u64 key = random.below(3 * capacity) << random.below(2) * 20;
      const auto known = std::ranges::find(listed, key, &std::pair<u64, u64>::first);
      ASSERT_EQ(table.find(key) != nullptr, known != listed.end());
      if (known != listed.end()) {
        listed.splice(listed.begin(), listed, known);
      } else {
        const bool is_full = listed.size() == capacity;
        ASSERT_EQ(table.insert(key, step),
                  is_full ? std::optional(listed.back().second) : std::nullopt);
        listed.emplace_front(key, step);
        if (is_full) listed.pop_back();
      }
      ASSERT_TRUE(std::ranges::equal(table.entries(), listed));
    }
  }
}

TEST(IpStride, FollowsAStrideThatRepeatsButNotIntoTheNextPage) {
  Prefetching core("ip-stride");
  core.read(4, {10, 13});
  EXPECT_FALSE(core.holds(16));
  core.read(4, {16});
  EXPECT_TRUE(core.holds(19));
  core.read(8, {50, 56, 62});
  EXPECT_FALSE(core.holds(68));
}

TEST(IpStride, KnowsALoadOnlyByTheLowBitsOfItsAddress) {
  Prefetching core("ip-stride");
  core.read(0x104, {30, 27});
  core.read(0x204, {24});
  EXPECT_TRUE(core.holds(21));
}

TEST(Sms, ReplaysARegionsLinesInAnotherForAnAliasingLoad) {
  Prefetching core("sms");
  core.read(0x104, {16});
  core.read(0x110, {19, 25, 100});
  core.read(0x204, {32});
  EXPECT_TRUE(core.holds(35) && core.holds(41));
  EXPECT_FALSE(core.holds(36));
}

TEST(Prefetchers, DoNotLearnWhileOff) {
  for (const char *kind : {"ip-stride", "sms"}) {
    Prefetching core(kind);
    core.port.caches.set_prefetching(false);
    core.read(4, {1, 4, 7, 10});
    core.port.caches.set_prefetching(true);
    core.read(8, {100});
    core.read(4, {13, 32});
    EXPECT_FALSE(core.holds(16) || core.holds(36)) << kind;
  }
}

} // namespace
} // namespace leaklab
