#pragma once

#include <functional>
#include <memory>
#include <string>

#include "memory/hierarchy.hpp"

namespace leaklab {

// The places in the kernel at which a defence can act.
enum class KernelEvent : u8 { entry, process_switch, exit };

// A mechanism in one core. Each core gets an instance of its own.
class Defense {
public:
  virtual ~Defense() = default;
  // Returns the cycles spent.
  virtual Cycle on(KernelEvent event) = 0;
  virtual void report(Counters &counters) const = 0;
};

using DefenseFactory = std::function<std::unique_ptr<Defense>(const Settings &, PrivateCaches &)>;

// Makes a mechanism known to the model. A defence's own file calls it, to initialise a constant.
bool register_defense(const std::string &name, DefenseFactory factory);

template <typename Mechanism> bool register_defense(const std::string &name) {
  return register_defense(name, [](const Settings &options, PrivateCaches &caches) {
    return std::make_unique<Mechanism>(options, caches);
  });
}

std::unique_ptr<Defense> make_defense(const Settings &options, PrivateCaches &caches);

} // namespace leaklab
