#pragma once

#include "cores/core.hpp"

namespace leaklab {

std::unique_ptr<Core> make_out_of_order_core(const Settings &machine, PhysicalMemory &memory,
                                             MemoryPort &port, unsigned index, u64 seed);

} // namespace leaklab
