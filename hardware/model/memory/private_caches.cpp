#include <algorithm>

#include "memory/mmu.hpp"

namespace leaklab {

PrivateCaches::PrivateCaches(const Settings &machine, Hierarchy &hierarchy, u64 seed,
                             unsigned index)
    : l1i(machine.at("l1i"), "l1i", Random(seed, "l1i")),
      l1d(machine.at("l1d"), "l1d", Random(seed, "l1d")), flush_walk(machine.number("flush.walk")),
      hierarchy_(hierarchy), index_(index), prefetches_need_registers_(machine.has("out_of_order")),
      miss_registers_(machine.number("core.outstanding_misses")) {
  // Nothing stalls an out-of-order core's issue, so its cache blocks by having one register.
  if (machine.has("out_of_order") && miss_registers_.empty()) miss_registers_.resize(1);
  l1d.dispose_ = [this](const Request &cause, const Line &line) { retire(cause, line); };
  // An out-of-order core shows the L1D some of its hits ahead of their time.
  if (machine.has("out_of_order")) l1d.replacement_.order_by_time();
  if (machine.has("l2")) {
    l2_ = std::make_unique<Cache>(machine.at("l2"), "l2", Random(seed, "l2"));
    l2_->dispose_ = [this](const Request &cause, const Line &line) {
      if (line.dirty()) hierarchy_.absorb(cause.causes(Access::write_back, line.address));
    };
  }
  for (const char *name : {"prefetcher", "second_prefetcher"})
    if (machine.has(name)) prefetcher_options_.push_back(machine.at(name));
  clear_prefetchers();
}

Cycle PrivateCaches::arrival(const Request &request) {
  const u32 slot = l1d.find(request);
  if (slot == Cache::absent) return never;
  const Line &line = l1d.line(slot);
  return request.writes() && line.state == Coherence::shared ? never : line.filled_at;
}

Cycle PrivateCaches::miss_register_free() const {
  return miss_registers_.empty() ? 0 : std::ranges::min(miss_registers_);
}

PrivateCaches::Timing PrivateCaches::serve(const Request &request) {
  const u32 slot = l1d.find(request);
  if (slot == Cache::absent || (request.writes() && l1d.line(slot).state == Coherence::shared))
    return miss(request);
  if (request.writes()) l1d.line(slot).state = Coherence::modified;
  l1d.hit(request, slot);
  return {request.at,
          std::max(request.at + l1d.latency + l1d.added_latency(), l1d.line(slot).filled_at)};
}

PrivateCaches::Timing PrivateCaches::miss(Request request) {
  const auto mshr = std::ranges::min_element(miss_registers_);
  const bool blocking = mshr == miss_registers_.end();
  if (!blocking) request.at = std::max(request.at, *mshr);

  Line line = from_below(request);
  line.filled_at += l1d.added_latency();
  if (request.writes()) line.state = Coherence::modified;
  if (const u32 slot = l1d.find(request); slot != Cache::absent) {
    l1d.line(slot) = line;
    l1d.hit(request, slot);
  } else {
    line.filled_at += retire(request, l1d.fill(request, line));
  }

  if (blocking)
    return {std::max(request.at + l1d.latency, line.filled_at) - l1d.latency, line.filled_at};
  *mshr = line.filled_at;
  return {request.at, line.filled_at};
}

Cycle PrivateCaches::serve_fetch(const Request &request) {
  if (const u32 slot = l1i.find(request); slot != Cache::absent) {
    l1i.hit(request, slot);
    return request.at + l1i.added_latency();
  }
  Line line = from_below(request);
  line.state = Coherence::shared;
  l1i.fill(request, line);
  return std::max(request.at + l1i.latency, line.filled_at) - l1i.latency + l1i.added_latency();
}

Line PrivateCaches::from_below(const Request &request) {
  used_ = true;
  if (!l2_) return hierarchy_.serve(*this, request);

  Cache &l2 = *l2_;
  if (const u32 slot = l2.find(request); slot != Cache::absent) {
    l2.hit(request, slot);
    if (request.writes() && l2.line(slot).state == Coherence::shared) {
      const Line owned = hierarchy_.serve(*this, request);
      if (l2.line(slot).address == request.line) l2.line(slot) = owned;
    }
    const Line &held = l2.line(slot);
    return {request.line, std::clamp(held.state, Coherence::shared, Coherence::exclusive),
            l2.send(request.line, std::max(request.at + l2.latency, held.filled_at))};
  }
  Line line = hierarchy_.serve(*this, request);
  if (const Line displaced = l2.fill(request, line); displaced.dirty()) {
    l2.dispose_(request, displaced);
    line.filled_at += l2.write_back;
  }
  line.filled_at = l2.send(request.line, line.filled_at);
  return line;
}

Cycle PrivateCaches::retire(const Request &cause, const Line &line) {
  if (!line.dirty()) return 0;
  const Request write_back = cause.causes(Access::write_back, line.address);
  // Where each domain has its own copies, a write-back must not make another's dirty.
  u32 slot = Cache::absent;
  if (l2_) slot = l1d.may_hold_copies() ? l2_->find(write_back) : l2_->find(line.address);
  if (slot != Cache::absent)
    l2_->line(slot).state = Coherence::modified;
  else
    hierarchy_.absorb(write_back);
  return l1d.write_back;
}

Cycle PrivateCaches::write_back_and_invalidate(u32 slot) {
  const Line line = l1d.invalidate(slot);
  return retire(request(line.address, Access::flush, l1d.last_.at), line);
}

Coherence PrivateCaches::snoop(LineAddress address, Coherence limit, const Request *seen_by) {
  Coherence highest = Coherence::invalid;
  for (Cache *cache : {&l1i, &l1d, l2_.get()}) {
    for (bool goes_on = cache != nullptr; goes_on;) {
      const u32 slot = seen_by != nullptr ? cache->find(*seen_by) : cache->find(address);
      if (slot == Cache::absent) break;
      highest = std::max(highest, cache->line(slot).state);
      if (limit == Coherence::invalid)
        cache->invalidate(slot);
      else
        cache->line(slot).state = std::min(cache->line(slot).state, limit);
      goes_on = limit == Coherence::invalid && cache->may_hold_copies();
    }
  }
  return highest;
}

void PrivateCaches::set_prefetching(bool on) {
  const Disabling own{&Actor::running(), false};
  std::erase(disabled_by_, own);
  if (!on) disabled_by_.push_back(own);
}

void PrivateCaches::prefetch_after(u64 pc, PhysicalAddress address, Cycle now) {
  Request load = request(line_of(address), Access::load, now);
  load.pc = pc;
  prefetch_after(load, address);
}

void PrivateCaches::prefetch_after(const Request &load, PhysicalAddress address) {
  if (train_prefetchers(load.pc, address)) prefetch_wanted(load);
}

bool PrivateCaches::train_prefetchers(u64 pc, PhysicalAddress address) {
  for (const Disabling &each : disabled_by_) ++each.actor->actions;
  if (!disabled_by_.empty()) return false;
  wanted_.clear();
  for (const auto &prefetcher : prefetchers_) prefetcher->observe(pc, address, wanted_);
  for (const LineAddress line : wanted_)
    if (l1d.may_hold_copies() || l1d.find_by_hint(line) == Cache::absent) return true;
  return false;
}

void PrivateCaches::prefetch_wanted(const Request &load) {
  for (const LineAddress line : wanted_)
    if (l1d.may_hold_copies() || l1d.find(line) == Cache::absent)
      prefetch(load.causes(Access::prefetch, line));
}

// Where it needs a miss register, it is dropped if none is free.
void PrivateCaches::prefetch(const Request &request) {
  if (l1d.may_hold_copies() && l1d.find(request) != Cache::absent) return;
  const auto mshr = std::ranges::min_element(miss_registers_);
  const bool takes_register = prefetches_need_registers_ && mshr != miss_registers_.end();
  if (takes_register && *mshr > request.at) return;
  const Line line = from_below(request);
  retire(request, l1d.fill(request, line));
  if (takes_register) *mshr = line.filled_at;
  ++prefetches_;
}

void PrivateCaches::clear_prefetchers() {
  prefetchers_.clear();
  for (const Settings &options : prefetcher_options_)
    prefetchers_.push_back(make_prefetcher(options));
  has_prefetcher_ = !prefetchers_.empty();
  Actor::running().has_changed_state |= has_prefetcher_;
}

u64 PrivateCaches::prefetcher_digest() const {
  Digest sum;
  for (const auto &prefetcher : prefetchers_) prefetcher->add_to(sum);
  return sum.value();
}

void PrivateCaches::clear_tlbs() {
  for (Mmu *mmu : mmus_) mmu->clear();
}

} // namespace leaklab
