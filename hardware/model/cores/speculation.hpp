#pragma once

#include <optional>
#include <vector>

#include "support/types.hpp"

namespace leaklab {

// Tells fetch where some branches go, in the predictor's place.
class FetchGuide {
public:
  struct Direction {
    u64 target;
    Cycle known_at;
  };

  virtual ~FetchGuide() = default;
  virtual bool covers(u64 pc) const = 0;
  // With none, fetch waits for the branch to resolve.
  virtual std::optional<Direction> fetch(u64 pc, Cycle now, bool is_transient) = 0;
  // For each branch that it directed on the right path.
  virtual void commit(u64 target, Cycle now) = 0;
  // Undoes all that it has directed since the last commit.
  virtual void squash() = 0;
};

// The ways in which a defence can restrain a core that speculates.
struct Speculation {
  enum class Taint : u8 {
    none,
    until_leaked, // All data is secret until it has been an address or a condition; only those
                  // wait.
    by_region,    // Only data from `secrets` is; whatever uses it waits.
  };
  struct Region {
    u64 start, size;
  };

  FetchGuide *guide = nullptr;
  bool predicts = true;
  bool loads_pass_stores = true;
  // A load that passed a store keeps its value from its dependents until that store has an address,
  // and goes to the cache even when it is forwarded to.
  bool guards_passing_loads = false;
  Taint taint = Taint::none;
  std::vector<Region> secrets;
};

} // namespace leaklab
