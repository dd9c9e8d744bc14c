#pragma once

// The longest that each step of a switch can take, with no other core in the way.

#include <algorithm>

#include "os/kernel.hpp"

namespace leaklab {

struct WorstCase {
  Cycle write_back = 0; // For how long one dirty line that leaves the core can hold up the next.
  Cycle kernel = 0;     // A trap, an interrupt's handler or a short call, a switch, and the return.
  Cycle drain = 0;      // To finish the instructions that are in flight.
};

// Other defences may add to a cache's latency, so this is for when all of them are set up.
inline WorstCase worst_case_of(Kernel &kernel) {
  const auto of = [&](const std::string &key) { return kernel.machine.number_or(key, 0); };
  const Cycle memory_turn =
      of("memory.transfer") + of("memory.dram.precharge") + of("memory.dram.activate");
  WorstCase worst;
  worst.write_back = std::max(of("llc.transfer"), of("llc.inclusive") != 0 ? 0 : memory_turn);

  // An access misses everywhere, displaces a dirty line at each level, and queues behind that.
  PrivateCaches &core = kernel.hierarchy.core(0);
  Cycle latency = of("memory.latency");
  Cycle access = of("noise.memory_jitter") + of("memory.snoop_latency") +
                 2 * (memory_turn + of("l2.transfer") + of("llc.transfer"));
  for (const Cache *cache : {&core.l1i, &core.l1d, core.l2(), kernel.hierarchy.llc()}) {
    if (cache == nullptr) continue;
    latency = std::max(latency, cache->latency);
    access += cache->write_back + cache->added_latency();
  }
  access += latency;

  constexpr u64 trap_frame_lines = 5, lines_of_a_call = 4;
  const u64 lines = 2 * (trap_frame_lines + of("kernel.entry_lines") + of("kernel.switch_lines") +
                         of("kernel.thread_lines")) +
                    std::max(lines_of_a_call, of("noise.interrupt_lines"));
  worst.kernel = 2 * of("kernel.trap_cycles") + of("kernel.switch_cycles") + lines * access;

  // All that is in flight is one chain, and each access in it walks the page tables.
  constexpr u64 last_instruction = 3; // Its fetch, and the two lines that it may span.
  constexpr u64 plain_walk = 3, nested_walk = 15, iterative_steps = 64;
  u64 walk = of("virtual_machines") != 0 ? nested_walk : plain_walk;
  if (!kernel.machine.has("tlb")) walk = 0;
  const u64 accesses = std::max(of("core.outstanding_misses"),
                                of("out_of_order.load_queue") + of("out_of_order.store_queue"));
  Cycle operation = 0;
  for (const char *unit : {"multiply", "divide", "float_operation", "float_add", "float_fused",
                           "float_divide", "float_root", "float_sign", "pause"})
    operation = std::max(operation, of(std::string("core.") + unit));
  operation += of("core.iterative") * iterative_steps + of("core.mispredict") +
               of("out_of_order.serialise") + of("out_of_order.fence");
  worst.drain = (accesses + last_instruction) * ((walk + 1) * access + of("tlb.l2_latency")) +
                (of("out_of_order.reorder_buffer") + 2) * operation + of("quantum");
  return worst;
}

} // namespace leaklab
