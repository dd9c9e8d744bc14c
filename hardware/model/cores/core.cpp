#include "cores/in_order.hpp"

namespace leaklab {

std::unique_ptr<Core> make_core(const Settings &job, PhysicalMemory &memory, MemoryPort &port,
                                unsigned index) {
  return std::make_unique<InOrderCore>(job.at("machine"), memory, port, index, job.number("seed"));
}

} // namespace leaklab
