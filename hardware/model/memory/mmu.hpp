#pragma once

#include <algorithm>

#include "memory/hierarchy.hpp"
#include "memory/translation.hpp"

namespace leaklab {

// A four-way LRU array of tags.
class Tlb {
public:
  explicit Tlb(u64 entries) : tags_(entries), set_mask_(entries / ways - 1) {}

  [[gnu::always_inline]] bool find(u64 tag) { return is_newest(tag) || promote(tag); }
  // Whether `find` would succeed, and change nothing.
  [[gnu::always_inline]] bool is_newest(u64 tag) { return *set_of(tag) == tag; }
  // As `find`, but it changes nothing.
  bool holds(u64 tag) {
    const u64 *set = set_of(tag);
    return set[0] == tag || set[1] == tag || set[2] == tag || set[3] == tag;
  }
  void clear() { std::ranges::fill(tags_, 0); }
  void insert(u64 tag) {
    u64 *set = set_of(tag);
    std::shift_right(set, set + ways, 1);
    set[0] = tag;
  }
  void erase(u64 tag) {
    if (find(tag)) *set_of(tag) = 0;
  }
  // With the number of entries in its set that were used since.
  template <typename Visit> void for_each(const Visit &visit) const {
    for (u64 index = 0; index < tags_.size(); ++index)
      if (tags_[index] != 0) visit(tags_[index], index % ways);
  }

private:
  static constexpr u64 ways = 4;
  u64 *set_of(u64 tag) { return &tags_[(tag & set_mask_) * ways]; }
  bool promote(u64 tag) {
    u64 *set = set_of(tag);
    for (u64 way = 1; way < ways; ++way) {
      if (set[way] != tag) continue;
      for (u64 moved = 0; moved <= way; ++moved) std::swap(set[moved], tag);
      return true;
    }
    return false;
  }

  std::vector<u64> tags_;
  u64 set_mask_;
};

// One hardware thread's TLBs and page walker. They decide only when a translation is ready.
class Mmu {
public:
  enum Side : u8 { instruction, data };

  Mmu(const Settings &options, PrivateCaches &caches);
  Mmu(const Mmu &) = delete;
  ~Mmu() { std::erase(caches_.mmus_, this); }

  // Returns the cycle at which the request, which is for `physical`, can go on.
  [[gnu::always_inline]] Cycle translate(Side side, Translation &space, u64 address,
                                         PhysicalAddress physical, const Request &request) {
    if (first_[side].find(tag(space.tables, address, page_bits))) [[likely]]
      return request.at;
    return refill(side, space, address, physical, Request(request));
  }
  // Whether the first level has the translation of this data. It changes nothing.
  [[gnu::always_inline]] bool knows(const Translation &space, u64 address) {
    return first_[data].holds(tag(space.tables, address, page_bits)) ||
           first_[data].holds(tag(space.tables, address, huge_page_bits));
  }
  // Whether translating this data would take no time, and change nothing either.
  [[gnu::always_inline]] bool used_last(const Translation &space, u64 address) {
    return first_[data].is_newest(tag(space.tables, address, page_bits));
  }
  void clear();
  void forget(const Translation &space, u64 address);
  // Visits each entry, with the number of its TLB, its table's id, its address and its age.
  template <typename Visit> void for_each(const Visit &visit) const {
    u64 number = 0;
    for (const Tlb *tlb : {&first_[instruction], &first_[data], &second_}) {
      tlb->for_each([&](u64 tag, u64 age) {
        visit(number, tag >> 34, tag % (1 << 28) << (tag >> 28 & 63), age);
      });
      ++number;
    }
  }
  void report(Counters &counters) const { counters["page_walks"] += walks_; }

private:
  // An address has 38 bits, which leaves room for the table and the size of the page.
  static u64 tag(const PageTables &tables, u64 address, unsigned bits) {
    return tables.id << 34 | u64{bits} << 28 | address >> bits;
  }
  Cycle refill(Side side, Translation &space, u64 address, PhysicalAddress physical,
               const Request &cause);
  Cycle walk(PageTables &tables, SecondLevel *below, u64 address, bool huge, const Request &cause,
             Cycle now);

  PrivateCaches &caches_;
  std::array<Tlb, 2> first_;
  Tlb second_;
  Tlb upper_levels_; // Of recent walks, which then load only the last entry.
  Cycle second_latency_;
  u64 walks_ = 0;
};

} // namespace leaklab
