#pragma once

#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/random.hpp"

namespace leaklab {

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

  void touch(u32 set, u32 slot) {
    if (policy_ == Policy::lru) {
      state_[slot] = ++clock_;
    } else if (policy_ == Policy::tree_plru) {
      const Path path = paths_[slot & (ways_ - 1)];
      state_[set] = (state_[set] & ~path.nodes) | path.away;
    }
  }

  u32 victim(u32 set) {
    if (policy_ == Policy::random) return static_cast<u32>(random_.below(ways_));
    if (policy_ == Policy::tree_plru) {
      u32 node = 1;
      while (node < ways_) node = 2 * node + static_cast<u32>(state_[set] >> node & 1);
      return node - ways_;
    }
    const u64 *used = &state_[u64{set} * ways_];
    u32 oldest = 0;
    for (u32 way = 1; way < ways_; ++way)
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
