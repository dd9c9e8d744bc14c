#include "memory/replacement.hpp"

#include <ranges>

#include "support/error.hpp"

namespace leaklab {
namespace {

// SRRIP with two bits and hit priority (Jaleel and others, 2010).
constexpr u64 long_distance = 2, most_distance = 3;

} // namespace

Replacement::Replacement(const std::string &name, u32 sets, u32 ways, Random random)
    : sets_(sets), ways_(ways), random_(random), random_at_boot_(random) {
  if (name == "tree-plru") {
    policy_ = Policy::tree_plru, kept_ = State::tree;
    if (ways > 64 || !std::has_single_bit(ways))
      throw BadInput("tree-plru needs a power of two of ways, at most 64");
    for (u32 way = 0; way < ways; ++way) paths_.push_back(path_to(way));
  } else if (name == "random") {
    policy_ = Policy::random, kept_ = State::nothing;
  } else if (name == "srrip") {
    policy_ = Policy::srrip, kept_ = State::distance;
  } else if (name != "lru") {
    throw BadInput("unknown replacement policy " + name);
  }
  clear();
}

void Replacement::clear() {
  state_.assign(kept_ == State::tree || kept_ == State::nothing ? sets_ : u64{sets_} * ways_, 0);
  clock_ = 0;
  random_ = random_at_boot_; // How far it has run tells how many misses there were.
}

void Replacement::order_by_time() {
  if (kept_ == State::order || kept_ == State::tree) kept_ = State::cycles;
  clear();
}

void Replacement::insert(u32 slot, Cycle at) {
  if (kept_ == State::cycles) state_[slot] = 0;
  touch(slot, at);
  if (kept_ == State::distance) state_[slot] = long_distance;
}

Replacement::Path Replacement::path_to(u32 way) const {
  Path path;
  for (u32 node = ways_ + way; node > 1; node /= 2) {
    path.nodes |= u64{1} << node / 2;
    if (node % 2 == 0) path.away |= u64{1} << node / 2;
  }
  return path;
}

// A node points away from the half that was used last, so the cycles of the uses give it too.
u32 Replacement::follow_tree(u32 set, Ways allowed) const {
  const auto last_use = [&](u32 first, u32 count) {
    u64 last = 0;
    for (const u64 used : std::span(&state_[u64{set} * ways_ + first], count))
      last = used > last ? used : last;
    return last;
  };
  u32 node = 1;
  for (u32 low = 0, half = ways_ / 2; half != 0; half /= 2) {
    const u32 middle = low + half;
    const bool points_up = kept_ == State::tree ? (state_[set] >> node & 1) != 0
                                                : last_use(low, half) > last_use(middle, half);
    const u32 upper = allowed.first >= middle ? 1 : allowed.end > middle ? u32{points_up} : 0;
    node = 2 * node + upper;
    low += upper * half;
  }
  return node - ways_;
}

void Replacement::add_to(Digest &sum, u32 set, std::span<const u64> lines) const {
  if (policy_ == Policy::lru) { // Only their order counts, and not their ways.
    std::vector<std::pair<u64, u64>> uses;
    for (u32 way = 0; way < ways_; ++way)
      if (lines[way] != 0) uses.emplace_back(state_[u64{set} * ways_ + way], lines[way]);
    std::ranges::sort(uses);
    for (const auto &use : uses) sum.add(use.second);
    return;
  }
  for (u32 way = 0; way < ways_; ++way)
    sum.add(lines[way],
            policy_ == Policy::srrip && lines[way] != 0 ? state_[u64{set} * ways_ + way] : 0);
  for (u32 span = 2; policy_ == Policy::tree_plru && span <= ways_; span *= 2)
    for (u32 first = 0; first < ways_; first += span)
      sum.add(follow_tree(set, {first, first + span}));
}

// All the slots age until one of them is predicted to be distant.
template <typename Slots> u32 Replacement::most_distant(const Slots &slots) {
  u32 chosen = slots[0];
  for (const u32 slot : slots)
    if (state_[slot] > state_[chosen]) chosen = slot;
  const u64 older = most_distance - state_[chosen];
  for (const u32 slot : slots) state_[slot] += older;
  return chosen;
}

u32 Replacement::victim(u32 set, Ways allowed) {
  const u32 first = set * ways_;
  if (policy_ == Policy::random)
    return allowed.first + static_cast<u32>(random_.below(allowed.end - allowed.first));
  if (policy_ == Policy::tree_plru) return follow_tree(set, allowed);
  if (policy_ == Policy::srrip)
    return most_distant(std::views::iota(first + allowed.first, first + allowed.end)) - first;
  // Without a branch, which the host would mispredict.
  u32 oldest = allowed.first;
  u64 least = state_[first + oldest];
  for (u32 way = oldest + 1; way < allowed.end; ++way) {
    const u64 used = state_[first + way];
    oldest = used < least ? way : oldest;
    least = used < least ? used : least;
  }
  return oldest;
}

u32 Replacement::victim(std::span<const u32> slots) {
  if (policy_ == Policy::lru)
    return std::ranges::min(slots, {}, [&](u32 slot) { return state_[slot]; });
  if (policy_ == Policy::srrip) return most_distant(slots);
  // A tree knows only ways that lie side by side in one set.
  const auto [low, high] = std::ranges::minmax(slots);
  const u32 set = low / ways_;
  if (policy_ == Policy::tree_plru && high / ways_ == set && high - low + 1 == slots.size())
    return set * ways_ + follow_tree(set, {low % ways_, high % ways_ + 1});
  return slots[random_.below(slots.size())];
}

} // namespace leaklab
