#pragma once

#include <memory>

#include "memory/cache.hpp"
#include "memory/tracer.hpp"
#include "prefetchers/prefetcher.hpp"

namespace leaklab {

class Hierarchy;
class Mmu;

// One core's caches and prefetchers, which SMT siblings share.
class PrivateCaches {
public:
  PrivateCaches(const Settings &machine, Hierarchy &hierarchy, u64 seed, unsigned index = 0);
  PrivateCaches(const PrivateCaches &) = delete;

  struct Timing {
    Cycle accepted; // The core may issue its next instruction after this cycle.
    Cycle done;     // The data can be used.
  };

  // A request of the running thread's.
  [[gnu::always_inline]] Request request(LineAddress line, Access access, Cycle at) const {
    return {
        line, access, at,
        Requester{index_, static_cast<u8>(running_thread), static_cast<u8>(service_class), domain}};
  }

  // To the L1D. The copies let a request that hits stay in the host's registers.
  [[gnu::always_inline]] Timing access(const Request &request) {
    const u32 slot = l1d.find(request.line);
    if (!is_plain_hit(request, slot)) [[unlikely]]
      return serve(Request(request));
    return {request.at, plain_hit(request, slot)};
  }
  [[gnu::always_inline]] Timing access(LineAddress address, bool write, bool critical, Cycle now) {
    Request made = request(address, write ? Access::store : Access::load, now);
    made.critical = critical;
    return access(made);
  }
  // As `access`, but only if the L1D can serve it alone. Otherwise it does nothing, and returns 0.
  [[gnu::always_inline]] Cycle access_if_hit(const Request &request) {
    const u32 slot = l1d.find(request.line);
    if (is_plain_hit(request, slot)) [[likely]]
      return plain_hit(request, slot);
    const Request copy(request);
    return slot != Cache::absent && arrival(copy) != never ? serve(copy).done : 0;
  }
  // The same, for a visible access that no hook or search is needed for.
  [[gnu::always_inline]] Cycle access_if_plain(LineAddress line, Access access, Cycle at) {
    const Request bare{line, access, at};
    const u32 slot = l1d.find_by_hint(line);
    return is_plain_hit(bare, slot) ? plain_hit(bare, slot) : 0;
  }
  // When the L1D has, or will have, what the request needs; `never` if it would be a miss.
  Cycle arrival(const Request &request);
  // From when a miss register is free.
  Cycle miss_register_free() const;

  // To the L1I. Returns the cycle at which the line's instructions can issue.
  [[gnu::always_inline]] Cycle fetch(const Request &request) {
    const u32 slot = l1i.find(request.line);
    if (slot == Cache::absent || l1i.is_hooked()) [[unlikely]]
      return serve_fetch(Request(request));
    l1i.hit_unhooked(slot, request.at);
    return request.at;
  }
  [[gnu::always_inline]] Cycle fetch(LineAddress address, Cycle now) {
    return fetch(request(address, Access::fetch, now));
  }

  // Shows a load to the prefetchers, and fetches what they ask for.
  void prefetch_after(const Request &load, PhysicalAddress address);
  void prefetch_after(u64 pc, PhysicalAddress address, Cycle now);
  // Its two halves. The first says whether they want a line that the L1D may lack.
  bool train_prefetchers(u64 pc, PhysicalAddress address);
  void prefetch_wanted(const Request &load);
  bool has_prefetcher() const { return has_prefetcher_; }
  bool prefetches() const { return has_prefetcher() && disabled_by_.empty(); }
  // They are off while any defence wants them off, and then neither learn nor fetch.
  void set_prefetching(bool on);
  // Turns them off for good.
  void remove_prefetcher() { disabled_by_.push_back({&Actor::running(), true}); }

  // Empties one slot of the L1D, and returns the cycles that its write-back took.
  Cycle write_back_and_invalidate(u32 slot);
  // These take no time; the defence charges for them.
  void clear_prefetchers();
  void clear_tlbs();             // Of both hardware threads.
  u64 prefetcher_digest() const; // For comparing runs.
  [[gnu::always_inline]] void trace(Tracer::Event event, u64 pc, u64 value) const {
    if (tracer != nullptr) [[unlikely]]
      tracer->note(event, pc, value);
  }
  Cache *l2() { return l2_.get(); }

  Cache l1i;
  Cache l1d;
  const Cycle flush_walk;      // To visit one line of the L1D in a whole-cache flush.
  unsigned running_thread = 0; // Which of the core's hardware threads is using them: 0 or 1.
  unsigned service_class = 0;  // CAT's, of that thread.
  unsigned domain = 0;         // Its security domain.
  u64 llc_misses = 0;          // A performance counter.
  Tracer *tracer = nullptr;

private:
  friend class Hierarchy;
  friend class Mmu;
  struct Disabling {
    Actor *actor;
    bool is_for_good;
    bool operator==(const Disabling &) const = default;
  };

  [[gnu::always_inline]] bool is_plain_hit(const Request &request, u32 slot) {
    return slot != Cache::absent && !l1d.is_hooked() && !request.invisible &&
           !(request.writes() && l1d.line(slot).state == Coherence::shared);
  }
  [[gnu::always_inline]] Cycle plain_hit(const Request &request, u32 slot) {
    Line &line = l1d.line(slot);
    if (request.writes()) line.state = Coherence::modified;
    const Cycle done = std::max(request.at + l1d.latency, line.filled_at);
    l1d.hit_unhooked(slot, request.at);
    return done;
  }

  Timing serve(const Request &request);
  Timing miss(Request request);
  Cycle serve_fetch(const Request &request);
  void prefetch(const Request &request);
  Line from_below(const Request &request);
  // Of a line that has left the L1D. Returns the cycles that its write-back took.
  Cycle retire(const Request &cause, const Line &line);
  // Lowers the private copies to at most `limit`, and returns the highest state that one had. With
  // `seen_by`, only those that that request could hit.
  Coherence snoop(LineAddress address, Coherence limit, const Request *seen_by);

  Hierarchy &hierarchy_;
  u8 index_;
  std::unique_ptr<Cache> l2_;
  std::vector<Settings> prefetcher_options_;
  std::vector<std::unique_ptr<Prefetcher>> prefetchers_;
  bool has_prefetcher_ = false;
  bool prefetches_need_registers_;
  std::vector<LineAddress> wanted_;
  std::vector<Disabling> disabled_by_;
  u64 prefetches_ = 0;
  // When each miss register, with its fill buffer, is free. With none, the cache blocks.
  std::vector<Cycle> miss_registers_;
  std::vector<Mmu *> mmus_;
  bool used_ = false; // Snoops skip the cores that never ran.
};

} // namespace leaklab
