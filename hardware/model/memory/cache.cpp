#include "memory/cache.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace leaklab {
namespace {

u32 count_sets(const Settings &settings, u32 slices, const std::string &name) {
  const u64 ways = settings.number("ways");
  const u64 sets = ways == 0 ? 0 : settings.number("size") / line_size / ways;
  if (sets % slices != 0 || !std::has_single_bit(sets / slices))
    throw BadInput(name + " needs a power of two of sets in each slice");
  return static_cast<u32>(sets);
}

} // namespace

Cache::Cache(const Settings &settings, std::string name, Random random)
    : ways(settings.number("ways")), slices(settings.has("slices") ? settings.number("slices") : 1),
      sets(count_sets(settings, slices, name)), latency(settings.number("latency")),
      write_back(settings.number("write_back")), slice_sets_(sets / slices), lines_(slots()),
      hints_(std::min(std::bit_ceil(slots()) * 32, u32{1} << 16)), hint_mask_(hints_.size() - 1),
      replacement_(settings.text("replacement"), sets, ways, random), name_(std::move(name)) {}

u32 Cache::search(LineAddress address) {
  const u32 first = set_of(address) * ways;
  for (u32 slot = first; slot < first + ways; ++slot)
    if (lines_[slot].address == address) return hints_[raw(address) & hint_mask_] = slot;
  return absent;
}

void Cache::tell_observers(u32 slot, bool critical) {
  for (CacheObserver *observer : observers_) observer->on_access(slot, critical);
}

u32 Cache::choose_slot(u32 set, Ways allowed) {
  const u32 first = set * ways;
  if (replacement_.fills_invalid_first())
    for (u32 slot = first + allowed.first; slot < first + allowed.end; ++slot)
      if (!lines_[slot].valid()) return slot;
  return first + replacement_.victim(set, allowed);
}

Line Cache::fill(const Line &line, bool critical, Ways allowed) {
  const u32 slot = choose_slot(set_of(line.address), allowed);
  const Line displaced = invalidate(slot);
  lines_[slot] = line;
  hints_[raw(line.address) & hint_mask_] = slot;
  ++misses_;
  touch(slot, critical);
  return displaced;
}

Line Cache::invalidate(u32 slot) {
  if (lines_[slot].dirty()) ++write_backs_;
  return std::exchange(lines_[slot], {});
}

void Cache::report(Counters &counters) const {
  counters[name_ + "_accesses"] += accesses_;
  counters[name_ + "_misses"] += misses_;
  counters[name_ + "_write_backs"] += write_backs_;
}

} // namespace leaklab
