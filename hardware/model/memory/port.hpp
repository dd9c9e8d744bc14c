#pragma once

#include "memory/hierarchy.hpp"

namespace leaklab {

// One hardware thread's way into the memory system. A core times every access through it, once it
// has the physical address. Each operation takes the cycle at which it starts.
class MemoryPort {
public:
  using Timing = PrivateCaches::Timing;

  MemoryPort(Hierarchy &hierarchy, unsigned index)
      : caches(hierarchy.core(index)), hierarchy_(hierarchy) {}

  // `critical` is the `scf` CSR.
  [[gnu::always_inline]] Timing data(u64 /*pc*/, u64 /*address*/, PhysicalAddress physical,
                                     bool write, bool critical, Cycle now) {
    return caches.access(line_of(physical), write, critical, now);
  }
  // Returns the cycle at which the line's instructions can issue.
  Cycle fetch(u64 /*address*/, PhysicalAddress physical, Cycle now) {
    return caches.fetch(line_of(physical), now);
  }
  // Returns the cycle at which the line has left every cache.
  Cycle flush(u64 /*address*/, PhysicalAddress physical, Cycle now) {
    return hierarchy_.flush(line_of(physical), now);
  }

  PrivateCaches &caches;

private:
  Hierarchy &hierarchy_;
};

} // namespace leaklab
