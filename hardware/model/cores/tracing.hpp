#pragma once

#include "cores/core.hpp"

namespace leaklab {

// A core with no timing, for Cassandra's analysis. `options.given` names a file of traces. If that
// has branches, each is checked against its trace; if it has only ranges, their branches are
// recorded. At its end it writes the traces to `options.traces`, and to `options.branches` a line
// for each branch: its pc, its decisions, its vanilla size, and whether it left its given trace.
std::unique_ptr<Core> make_tracing_core(const Settings &options, PhysicalMemory &memory);

} // namespace leaklab
