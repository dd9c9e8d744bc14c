#pragma once

#include "cores/speculation.hpp"
#include "isa/hart.hpp"
#include "memory/physical_memory.hpp"
#include "memory/port.hpp"
#include "memory/translation.hpp"

namespace leaklab {

// A processor core, as the kernel drives it. Cores differ only in how they time instructions.
class Core {
public:
  virtual ~Core() = default;

  // Runs user code until it traps, or until `cycle` reaches `limit`, which gives Trap::none.
  virtual Trap run(Hart &hart, Translation &space, Cycle limit) = 0;
  // Waits for every instruction in flight, as a trap does.
  virtual void drain() = 0;
  virtual void report(Counters &counters) const = 0;

  Speculation speculation; // A core that runs no wrong path takes no notice of it.
  Cycle cycle = 0;
  u64 instructions = 0;
  u32 illegal_bits = 0; // Of the instruction behind the last Trap::illegal_instruction.
};

std::unique_ptr<Core> make_core(const Settings &job, PhysicalMemory &memory, MemoryPort &port,
                                unsigned index);

} // namespace leaklab
