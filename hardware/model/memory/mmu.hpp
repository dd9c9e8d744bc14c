#pragma once

#include <algorithm>

#include "memory/hierarchy.hpp"
#include "memory/translation.hpp"

namespace leaklab {

// A four-way LRU array of tags.
class Tlb {
public:
  explicit Tlb(u64 entries) : tags_(entries), set_mask_(entries / ways - 1) {}

  bool find(u64 tag) {
    u64 *set = set_of(tag);
    for (u64 way = 0; way < ways; ++way) {
      if (set[way] != tag) continue;
      for (; way > 0; --way) set[way] = set[way - 1];
      set[0] = tag;
      return true;
    }
    return false;
  }
  void insert(u64 tag) {
    u64 *set = set_of(tag);
    std::shift_right(set, set + ways, 1);
    set[0] = tag;
  }
  void erase(u64 tag) {
    if (find(tag)) *set_of(tag) = 0;
  }

private:
  static constexpr u64 ways = 4;
  u64 *set_of(u64 tag) { return &tags_[(tag & set_mask_) * ways]; }

  std::vector<u64> tags_;
  u64 set_mask_;
};

// One hardware thread's TLBs and page walker. They decide only when a translation is ready.
class Mmu {
public:
  enum Side : u8 { instruction, data };

  Mmu(const Settings &options, PrivateCaches &caches);

  [[gnu::always_inline]] Cycle translate(Side side, Translation &space, u64 address,
                                         PhysicalAddress physical, Cycle now) {
    if (first_[side].find(tag(space.tables, address, page_bits))) [[likely]]
      return now;
    return refill(side, space, address, physical, now);
  }
  void forget(const Translation &space, u64 address);
  void report(Counters &counters) const { counters["page_walks"] += walks_; }

private:
  // An address has 38 bits, which leaves room for the table and the size of the page.
  static u64 tag(const PageTables &tables, u64 address, unsigned bits) {
    return tables.id << 34 | u64{bits} << 28 | address >> bits;
  }
  Cycle refill(Side side, Translation &space, u64 address, PhysicalAddress physical, Cycle now);
  Cycle walk(PageTables &tables, SecondLevel *below, u64 address, bool huge, Cycle now);

  PrivateCaches &caches_;
  std::array<Tlb, 2> first_;
  Tlb second_;
  Tlb upper_levels_; // Of recent walks, which then load only the last entry.
  Cycle second_latency_;
  u64 walks_ = 0;
};

} // namespace leaklab
