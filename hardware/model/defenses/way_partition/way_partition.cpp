// Plain CAT: each domain fills an equal share of the LLC's ways.

#include "os/kernel.hpp"

namespace leaklab {
namespace {

class WayPartition final : public SystemDefense {
public:
  WayPartition(const Settings &options, Kernel &kernel) : domains_(options.number("domains")) {
    const Cache *llc = kernel.hierarchy.llc();
    for (u32 domain = 0; llc != nullptr && domain < domains_; ++domain)
      kernel.hierarchy.set_class_ways(
          domain, {llc->ways * domain / domains_, llc->ways * (domain + 1) / domains_});
  }

  void on_launch(Thread &first) override {
    if (first.process->domain >= domains_) throw BadInput("way-partition has too few domains");
    first.process->service_class = first.process->domain;
  }

private:
  u32 domains_;
};

[[maybe_unused]] const bool registered = register_system_defense<WayPartition>("way-partition");

} // namespace
} // namespace leaklab
