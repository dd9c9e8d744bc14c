#include "catalyst.hpp"
#include "defenses/catalyst/catalyst.hpp"
#include "defenses/prefence/prefence.hpp"

namespace leaklab {
namespace {

struct ForgetsTheSibling : Prefence {
  using Prefence::Prefence;
  unsigned group_of(const Cpu &cpu) const override { return cpu.index; }
};

// Its pages are private, but every class may fill their ways.
struct OpensTheSecureWays : Monitor {
  OpensTheSecureWays(const Settings &options, PhysicalMemory &memory, MemoryPort &port, Cycle &now)
      : Monitor(options, memory, port, now), hierarchy(port.hierarchy) {}
  void verify() override { hierarchy.set_class_ways(0, {0, hierarchy.llc()->ways}); }
  Hierarchy &hierarchy;
};

[[maybe_unused]] const bool registered =
    register_system_defense<ForgetsTheSibling>("prefence-forgets-the-sibling") &&
    register_system_defense<Catalyst<SkipsTheFlush>>("catalyst-skips-the-flush") &&
    register_system_defense<Catalyst<OpensTheSecureWays>>("catalyst-opens-the-ways");

} // namespace
} // namespace leaklab
