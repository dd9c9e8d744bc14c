#pragma once

#include <cstdint>
#include <limits>

namespace leaklab {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u128 = __uint128_t;
using i128 = __int128_t;

using Cycle = u64;
inline constexpr Cycle never = std::numeric_limits<Cycle>::max() / 2;

inline constexpr unsigned page_bits = 12;
inline constexpr u64 page_size = u64{1} << page_bits;
inline constexpr unsigned huge_page_bits = 21;
inline constexpr u64 huge_page_size = u64{1} << huge_page_bits;
inline constexpr unsigned line_bits = 6;
inline constexpr u64 line_size = u64{1} << line_bits;

// Virtual addresses are plain integers, as the guest's registers hold them.
enum class PhysicalAddress : u64 {};
enum class LineAddress : u32 {};

constexpr u64 raw(PhysicalAddress address) { return static_cast<u64>(address); }
constexpr u32 raw(LineAddress line) { return static_cast<u32>(line); }
constexpr LineAddress line_of(PhysicalAddress address) {
  return LineAddress{static_cast<u32>(raw(address) >> line_bits)};
}
constexpr PhysicalAddress operator+(PhysicalAddress address, u64 offset) {
  return PhysicalAddress{raw(address) + offset};
}
constexpr u64 page_floor(u64 address) { return address & ~(page_size - 1); }
constexpr u64 page_ceil(u64 address) { return page_floor(address + page_size - 1); }

} // namespace leaklab
