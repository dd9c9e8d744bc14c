#pragma once

#include "cores/core.hpp"

namespace leaklab {

// A core with no timing that watches accesses and branches while `scf` is set. At its end it writes
// a line to `path` for each: its pc, the return address at its first execution, whether it is a
// branch, its executions, a hash of their cache lines or targets in order, and the least and the
// greatest of those.
std::unique_ptr<Core> make_footprint_core(const std::string &path, PhysicalMemory &memory);

} // namespace leaklab
