// A randomized L1D. Replace it with your own mechanism; each core gets one instance.

#include "defenses/defense.hpp"

namespace leaklab {
namespace {

class RandomizedCache final : public Defense {
public:
  RandomizedCache(const Settings &options, PrivateCaches &caches)
      : caches_(caches), keys_(options.number("key"), "keys"), key_(keys_.next()),
        period_(options.number("rekey")) {
    caches.l1d.place_by([this](LineAddress line) { return Random(key_ ^ raw(line), "").next(); });
  }

  // Under a new key every line would be in the wrong set, so the cache is emptied first.
  Cycle on(KernelEvent event) override {
    if (event != KernelEvent::process_switch || period_ == 0 || ++switches_ % period_ != 0)
      return 0;
    Cycle spent = 0;
    for (u32 slot = 0; slot < caches_.l1d.slots(); ++slot)
      spent += caches_.flush_walk + caches_.write_back_and_invalidate(slot);
    key_ = keys_.next();
    ++rekeys_;
    return spent;
  }

  void report(Counters &counters) const override { counters["rekeys"] += rekeys_; }

private:
  PrivateCaches &caches_;
  Random keys_;
  u64 key_, period_, switches_ = 0, rekeys_ = 0;
};

[[maybe_unused]] const bool registered = register_defense<RandomizedCache>("randomized-cache");

} // namespace
} // namespace leaklab
