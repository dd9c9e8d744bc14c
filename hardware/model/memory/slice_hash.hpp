#pragma once

#include <array>
#include <bit>

#include "support/types.hpp"

namespace leaklab {

// The slice of a line. Each bit of the hash is the parity of some address bits. The first three
// masks are those that Maurice and others (2015) recovered from Intel's parts; the rest are
// arbitrary. A count that is no power of two takes a remainder, which makes the hash non-linear.
inline u32 slice_of(LineAddress line, u32 slices) {
  constexpr std::array<u64, 7> masks{0x1b5f575440, 0x2eb5faa880, 0x3cccc93100, 0x0d3a100000,
                                     0x16c5200000, 0x2971400000, 0x328e800000};
  const u64 bits = std::has_single_bit(slices) ? std::countr_zero(slices) : masks.size();
  u32 hash = 0;
  for (u64 bit = 0; bit < bits; ++bit)
    hash |= __builtin_parityll(u64{raw(line)} << line_bits & masks[bit]) << bit;
  return bits == masks.size() ? hash % slices : hash;
}

} // namespace leaklab
