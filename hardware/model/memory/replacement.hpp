#pragma once

#include <bit>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/random.hpp"

namespace leaklab {

// A contiguous range of a cache's ways.
struct Ways {
  u32 first = 0;
  u32 end = 0;
};

// Chooses the way to fill. One class rather than three, so that `touch` inlines into every hit.
class Replacement {
public:
  Replacement(const std::string &name, u32 sets, u32 ways, Random random)
      : policy_(parse(name)), ways_(ways), random_(random),
        state_(policy_ == Policy::lru ? u64{sets} * ways : sets) {
    if (policy_ != Policy::tree_plru) return;
    if (ways > 64 || (ways & (ways - 1)) != 0)
      throw BadInput("tree-plru needs a power of two of ways, at most 64");
    for (u32 way = 0; way < ways; ++way) paths_.push_back(path_to(way));
  }

  // Rocket's random replacement takes no notice of empty ways.
  bool fills_invalid_first() const { return policy_ != Policy::random; }

  void touch(u32 slot) {
    if (policy_ == Policy::lru) {
      state_[slot] = ++clock_;
    } else if (policy_ == Policy::tree_plru) {
      const u32 set = slot >> std::countr_zero(ways_);
      const Path path = paths_[slot & (ways_ - 1)];
      state_[set] = (state_[set] & ~path.nodes) | path.away;
    }
  }

  u32 victim(u32 set, Ways allowed) {
    if (policy_ == Policy::random)
      return allowed.first + static_cast<u32>(random_.below(allowed.end - allowed.first));
    if (policy_ == Policy::tree_plru) {
      u32 node = 1;
      for (u32 low = 0, half = ways_ / 2; half != 0; half /= 2) {
        const u32 middle = low + half;
        const bool upper =
            allowed.first >= middle || (allowed.end > middle && (state_[set] >> node & 1) != 0);
        node = 2 * node + (upper ? 1 : 0);
        low = upper ? middle : low;
      }
      return node - ways_;
    }
    const u64 *used = &state_[u64{set} * ways_];
    u32 oldest = allowed.first;
    for (u32 way = oldest + 1; way < allowed.end; ++way)
      if (used[way] < used[oldest]) oldest = way;
    return oldest;
  }

private:
  enum class Policy : u8 { lru, tree_plru, random };

  // The tree's nodes are numbered as in a heap, and each bit points toward the next victim.
  struct Path {
    u64 nodes = 0;
    u64 away = 0;
  };

  Path path_to(u32 way) const {
    Path path;
    for (u32 node = ways_ + way; node > 1; node /= 2) {
      path.nodes |= u64{1} << node / 2;
      if (node % 2 == 0) path.away |= u64{1} << node / 2;
    }
    return path;
  }

  static Policy parse(const std::string &name) {
    if (name == "lru") return Policy::lru;
    if (name == "tree-plru") return Policy::tree_plru;
    if (name == "random") return Policy::random;
    throw BadInput("unknown replacement policy " + name);
  }

  Policy policy_;
  u32 ways_;
  Random random_;
  std::vector<u64> state_;
  std::vector<Path> paths_;
  u64 clock_ = 0;
};

} // namespace leaklab
