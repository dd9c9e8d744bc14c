#pragma once

#include "memory/mmu.hpp"

namespace leaklab {

// One hardware thread's way into the memory system. A core times every access through it, once it
// has the physical address. Each operation takes the cycle at which it starts.
class MemoryPort {
public:
  using Timing = PrivateCaches::Timing;

  MemoryPort(const Settings &machine, Hierarchy &hierarchy, unsigned core, unsigned thread = 0)
      : caches(hierarchy.core(core)), hierarchy(hierarchy),
        mmu_(machine.has("tlb") ? std::make_unique<Mmu>(machine.at("tlb"), caches) : nullptr),
        thread_(thread) {}

  // To be called whenever this thread goes on, because its sibling shares the caches.
  void enter(Translation &space, unsigned service_class, unsigned domain = 0) {
    space_ = &space;
    caches.service_class = service_class;
    caches.domain = domain;
    caches.running_thread = thread_;
  }

  // A request of this thread's, made by the instruction at `pc`.
  [[gnu::always_inline]] Request request(u64 pc, PhysicalAddress physical, Access access,
                                         Cycle now) const {
    Request made = caches.request(line_of(physical), access, now);
    made.pc = pc;
    return made;
  }

  // An invisible request passes by the TLBs and the prefetchers.
  [[gnu::always_inline]] Timing data(Request request, u64 address, PhysicalAddress physical) {
    if (request.invisible) return caches.access(request);
    request.at = translated(Mmu::data, address, physical, request);
    const Timing timing = caches.access(request);
    train(request, physical);
    return timing;
  }
  // `critical` is the `scf` CSR.
  [[gnu::always_inline]] Timing data(u64 pc, u64 address, PhysicalAddress physical, bool write,
                                     bool critical, Cycle now) {
    Request made = request(pc, physical, write ? Access::store : Access::load, now);
    made.critical = critical;
    return data(made, address, physical);
  }
  // As `data` for a visible request, if it hits in the first TLB and in the L1D. Otherwise it does
  // nothing, and returns 0.
  [[gnu::always_inline]] Cycle data_if_hit(const Request &request, u64 address,
                                           PhysicalAddress physical) {
    if (!is_translated(address)) return 0;
    const Cycle done = caches.access_if_hit(request);
    if (done == 0) return 0;
    translated(Mmu::data, address, physical, request);
    train(request, physical);
    return done;
  }
  // The same, with `access_if_plain`. `describe` gives the request, should anything need it.
  template <typename Describe>
  [[gnu::always_inline]] Cycle data_if_plain(u64 address, PhysicalAddress physical, Access access,
                                             Cycle at, const Describe &describe) {
    const bool passes_tlb = !mmu_ || mmu_->used_last(*space_, address);
    if (!passes_tlb && !is_translated(address)) return 0;
    const Cycle done = caches.access_if_plain(line_of(physical), access, at);
    if (done == 0) return 0;
    if (!passes_tlb) translated(Mmu::data, address, physical, describe());
    if (access != Access::store && caches.has_prefetcher() &&
        caches.train_prefetchers(describe().pc, physical))
      caches.prefetch_wanted(describe());
    return done;
  }
  [[gnu::always_inline]] bool is_translated(u64 address) {
    return !mmu_ || mmu_->knows(*space_, address);
  }

  // Returns the cycle at which the line's instructions can issue.
  [[gnu::always_inline]] Cycle fetch(u64 address, PhysicalAddress physical, Cycle now,
                                     bool speculative = false) {
    Request made = request(address, physical, Access::fetch, now);
    made.speculative = speculative;
    made.at = translated(Mmu::instruction, address, physical, made);
    return caches.fetch(made);
  }
  // Returns the cycle at which the line has left every cache.
  Cycle flush(u64 address, PhysicalAddress physical, Cycle now, u64 pc = 0) {
    Request made = request(pc, physical, Access::flush, now);
    made.at = translated(Mmu::data, address, physical, made);
    return hierarchy.flush(made);
  }
  void forget_translation(const Translation &space, u64 address) {
    if (mmu_) mmu_->forget(space, address);
  }
  template <typename Visit> void for_each_translation(const Visit &visit) const {
    if (mmu_) mmu_->for_each(visit);
  }
  void report(Counters &counters) const {
    if (mmu_) mmu_->report(counters);
  }

  PrivateCaches &caches;
  Hierarchy &hierarchy;

private:
  [[gnu::always_inline]] Cycle translated(Mmu::Side side, u64 address, PhysicalAddress physical,
                                          const Request &request) {
    return mmu_ ? mmu_->translate(side, *space_, address, physical, request) : request.at;
  }
  [[gnu::always_inline]] void train(const Request &request, PhysicalAddress physical) {
    if (!request.writes() && caches.has_prefetcher() &&
        caches.train_prefetchers(request.pc, physical))
      caches.prefetch_wanted(Request(request));
  }

  std::unique_ptr<Mmu> mmu_;
  unsigned thread_; // Among its core's.
  Translation *space_ = nullptr;
};

} // namespace leaklab
