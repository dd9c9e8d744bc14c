#pragma once

#include <gtest/gtest.h>
#include <sstream>

#include "cores/core.hpp"

namespace leaklab {

inline Settings settings(const std::string &lines) {
  std::istringstream text(lines);
  return Settings::parse(text);
}

inline std::string cache(const std::string &name, int sets, int ways, int latency) {
  return name + ".size=" + std::to_string(sets * ways * 64) + "\n" + name +
         ".ways=" + std::to_string(ways) + "\n" + name + ".latency=" + std::to_string(latency) +
         "\n" + name + ".write_back=30\n" + name + ".replacement=lru\n";
}

struct IdleCore : Core {
  Trap run(Hart &, Translation &, Cycle) override { return Trap::none; }
  void drain() override {}
  void report(Counters &) const override {}
};

// Two cores, each with an L1D of 2 sets and 4 ways. Later lines override earlier ones.
struct SmallMachine {
  explicit SmallMachine(const std::string &changes = "")
      : hierarchy(settings(cache("l1i", 2, 4, 1) + cache("l1d", 2, 4, 2) +
                           "cores=2\ncore.outstanding_misses=0\nmemory.latency=100\n"
                           "memory.snoop_latency=0\nnoise.memory_jitter=0\nflush.walk=4\n"
                           "flush.absent=5\nflush.present=9\n" +
                           changes),
                  1) {}

  // Each returns the access's latency, long after the one before has ended.
  Cycle load(u32 line, unsigned core = 0, bool critical = false) {
    now += 1000;
    return hierarchy.core(core).access(LineAddress{line}, false, critical, now).done - now;
  }
  Cycle store(u32 line, unsigned core = 0) {
    now += 1000;
    return hierarchy.core(core).access(LineAddress{line}, true, false, now).done - now;
  }
  Coherence state(u32 line, unsigned core = 0) {
    Cache &l1d = hierarchy.core(core).l1d;
    const u32 slot = l1d.find(LineAddress{line});
    return slot == Cache::absent ? Coherence::invalid : l1d[slot].state;
  }
  bool holds(u32 line, unsigned core = 0) { return state(line, core) != Coherence::invalid; }

  Hierarchy hierarchy;
  IdleCore idle;
  Cycle now = 0;
};

} // namespace leaklab
