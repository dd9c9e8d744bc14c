#pragma once

#include <string_view>

#include "support/types.hpp"

namespace leaklab {

// SplitMix64. The standard library's distributions differ between implementations, and a run must
// give the same digest everywhere. Each part of the machine draws from a stream of its own.
class Random {
public:
  Random(u64 seed, std::string_view stream) : state_(seed) {
    for (const char letter : stream) state_ = next() ^ static_cast<u8>(letter);
  }

  u64 next() {
    u64 mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  u64 below(u64 bound) { return static_cast<u64>((u128{next()} * bound) >> 64); }
  u64 up_to(u64 most) { return most == 0 ? 0 : below(most + 1); }

private:
  u64 state_;
};

} // namespace leaklab
