#include "defenses/fase/fase.hpp"

#include <algorithm>
#include <utility>

namespace leaklab {

Llsf::Llsf(const Settings &options, PrivateCaches &caches)
    : FullFlush(options, caches), touched_(caches.l1d.slots()) {
  caches.l1d.observe(*this);
}

void Llsf::on_access(u32 slot, bool /*critical*/) { touched_[slot] = 1; }

// A line touched in this time slice already displaced the spy's copy, so it may stay.
bool Llsf::must_flush(u32 slot) { return caches_.l1d[slot].valid() && touched_[slot] == 0; }

Cycle Llsf::flush() {
  const Cycle spent = FullFlush::flush();
  clear_bits();
  return spent;
}

void Llsf::clear_bits() { std::fill(touched_.begin(), touched_.end(), 0); }

void Clsf::on_access(u32 slot, bool critical) {
  Llsf::on_access(slot, critical);
  flag_ |= critical;
}

Cycle Clsf::flush() {
  if (std::exchange(flag_, false)) return Llsf::flush();
  // Left set, the spy's bits would save its lines from the flush that follows the victim. The bits
  // sit in the tag array, where one write reaches all the ways of a set.
  clear_bits();
  ++skipped_;
  return caches_.l1d.sets;
}

void Clsf::report(Counters &counters) const {
  Llsf::report(counters);
  counters["skipped_flushes"] += skipped_;
}

[[maybe_unused]] static const bool registered =
    register_defense<Llsf>("fase-llsf") && register_defense<Clsf>("fase-clsf");

} // namespace leaklab
