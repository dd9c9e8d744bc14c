#pragma once

#include <unordered_map>

#include "memory/physical_memory.hpp"

namespace leaklab {

// Where the entries of a three-level page table lie in physical memory, for a walk to load them
// through the caches. Their contents are kept elsewhere. A copy is a new, empty table.
class PageTables {
public:
  explicit PageTables(PhysicalMemory &memory) : memory_(memory) {}
  PageTables(const PageTables &other) : memory_(other.memory_) {}
  PageTables &operator=(const PageTables &) = delete;

  // An entry of level 0 maps a page, one of level 1 a huge page or a table of level 0.
  PhysicalAddress entry(unsigned level, u64 address) {
    const u64 index = address >> (page_bits + 9 * level);
    Frame &table = tables_[index / 512 * 4 + level];
    if (!table) table = memory_.allocate(0);
    return *table + index % 512 * 8;
  }

  // Tags this table's TLB entries. A new one drops them all.
  u64 id = next_id();
  static u64 next_id() {
    static u64 last = 0;
    return ++last;
  }

private:
  PhysicalMemory &memory_;
  std::unordered_map<u64, Frame> tables_;
};

// A virtual machine's second level of translation, from its own physical addresses to the host's.
class SecondLevel {
public:
  explicit SecondLevel(PhysicalMemory &memory) : tables(memory) {}

  // Guest pages are numbered in the order of their first use.
  u64 guest_address(PhysicalAddress host, bool huge) {
    const u64 size = huge ? huge_page_size : page_size;
    const auto [known, added] = guest_pages_.try_emplace(raw(host) / size * size);
    if (added) {
      known->second = (top_ + size - 1) / size * size;
      top_ = known->second + size;
    }
    return known->second;
  }

  PageTables tables;

private:
  std::unordered_map<u64, u64> guest_pages_;
  u64 top_ = 0;
};

} // namespace leaklab
