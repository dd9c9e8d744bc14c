// Monitors with one mistake each.
#pragma once

#include "defenses/catalyst/monitor.hpp"

namespace leaklab {

struct SkipsTheFlush : Monitor {
  using Monitor::Monitor;
  void flush(PhysicalAddress /*page*/) override {}
};

// The check at boot would catch the one above, so this one leaves that out too.
struct SkipsTheFlushAndTheCheck : SkipsTheFlush {
  using SkipsTheFlush::SkipsTheFlush;
  void verify() override {}
};

struct SkipsPinningAgain : Monitor {
  using Monitor::Monitor;
  void pin_again(PhysicalAddress /*page*/) override {}
};

} // namespace leaklab
