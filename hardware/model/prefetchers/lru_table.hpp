#pragma once

#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "support/types.hpp"

namespace leaklab {

// A small fully associative table that displaces its least recently used entry. Every load asks it,
// so no entry moves: they are linked in the order of their use, and chained by a hash of their key.
template <typename Value> class LruTable {
public:
  explicit LruTable(u64 capacity)
      : entries_(capacity + 1), chains_(8 * std::bit_ceil(capacity)),
        shift_(64 - std::countr_zero(chains_.size())) {}

  [[gnu::always_inline]] Value *find(u64 key) {
    for (u32 slot = chain_of(key); slot != none; slot = entries_[slot].chained) {
      if (entries_[slot].key != key) continue;
      unlink(slot), link_as_newest(slot);
      return &entries_[slot].value;
    }
    return nullptr;
  }

  // Adds a key that is absent, and returns the value that it displaced.
  [[gnu::always_inline]] std::optional<Value> insert(u64 key, Value value) {
    std::optional<Value> displaced;
    u32 slot = entries_[none].newer;
    if (used_ + 1 < entries_.size()) {
      slot = ++used_;
    } else {
      displaced = entries_[slot].value;
      unlink(slot), unchain(slot);
    }
    Entry &entry = entries_[slot];
    entry.key = key, entry.value = value;
    entry.chained = std::exchange(chain_of(key), slot);
    link_as_newest(slot);
    return displaced;
  }

  // The most recently used comes first.
  std::vector<std::pair<u64, Value>> entries() const {
    std::vector<std::pair<u64, Value>> all;
    for (u32 slot = entries_[none].older; slot != none; slot = entries_[slot].older)
      all.emplace_back(entries_[slot].key, entries_[slot].value);
    return all;
  }

private:
  static constexpr u32 none = 0; // This slot closes the ring, between the oldest and the newest.
  struct Entry {
    u64 key = 0;
    Value value{};
    u32 newer = none, older = none, chained = none;
  };

  u32 &chain_of(u64 key) { return chains_[key * 0x9e3779b97f4a7c15 >> shift_]; }
  void unchain(u32 slot) {
    u32 *link = &chain_of(entries_[slot].key);
    while (*link != slot) link = &entries_[*link].chained;
    *link = entries_[slot].chained;
  }
  void unlink(u32 slot) {
    const u32 newer = entries_[slot].newer;
    const u32 older = entries_[slot].older;
    entries_[newer].older = older, entries_[older].newer = newer;
  }
  void link_as_newest(u32 slot) {
    const u32 newest = std::exchange(entries_[none].older, slot);
    entries_[newest].newer = slot;
    entries_[slot].older = newest, entries_[slot].newer = none;
  }

  std::vector<Entry> entries_;
  std::vector<u32> chains_;
  unsigned shift_;
  u32 used_ = 0;
};

} // namespace leaklab
