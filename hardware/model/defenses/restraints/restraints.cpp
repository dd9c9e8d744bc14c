// What Cassandra's paper compares it with, each as that paper describes it.

#include "os/syscalls/call.hpp"

namespace leaklab {
namespace {

constexpr u64 call_prctl = 167;
constexpr int mark_secret = 0x53454352; // As in leaklab_crypto.h.

struct NoSpeculation final : SystemDefense {
  NoSpeculation(const Settings & /*options*/, Kernel &kernel) {
    for (Cpu &cpu : kernel.cpus)
      cpu.core->speculation.predicts = cpu.core->speculation.loads_pass_stores = false;
  }
};

struct Spt final : SystemDefense {
  Spt(const Settings & /*options*/, Kernel &kernel) {
    for (Cpu &cpu : kernel.cpus) cpu.core->speculation.taint = Speculation::Taint::until_leaked;
  }
};

struct Prospect final : SystemDefense {
  Prospect(const Settings & /*options*/, Kernel &kernel) {
    for (Cpu &cpu : kernel.cpus) cpu.core->speculation.taint = Speculation::Taint::by_region;
  }

  std::optional<i64> on_call(Call &call) override {
    if (call.number() != call_prctl || call.integer(0) != mark_secret) return std::nullopt;
    for (Cpu &cpu : call.kernel.cpus) cpu.core->speculation.secrets.push_back({call[1], call[2]});
    return 0;
  }
};

[[maybe_unused]] const bool registered = register_system_defense<NoSpeculation>("no-speculation") &&
                                         register_system_defense<Spt>("spt") &&
                                         register_system_defense<Prospect>("prospect");

} // namespace
} // namespace leaklab
