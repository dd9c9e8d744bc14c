// Cassandra's branch traces, as they are stored (section 5.2 of its paper), and their replay.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace cassandra {

inline constexpr unsigned entry_elements = 16; // In one entry of each of the unit's tables.
inline constexpr unsigned most_repetitions = 255;
// An offset has 12 bits, in halfwords. Its 64 lowest values name one of the branch's far targets.
inline constexpr int lowest_offset = -2048, highest_offset = 2047, far_offsets = 64;

struct PatternElement {
  std::int16_t offset;
  std::uint16_t repetitions;
  bool operator==(const PatternElement &other) const {
    return offset == other.offset && repetitions == other.repetitions;
  }
};

// The one with no size is the End of Trace, after which the trace begins again.
struct TraceElement {
  std::uint32_t pattern_index : 27, pattern_size : 5;
  std::uint32_t trace_counter;
};

enum class Hint : std::uint8_t { untraced, single_target, short_trace, long_trace };

// Little-endian, in 8-byte words: this header, then its three arrays, each padded to a word.
struct BranchHeader {
  std::uint64_t pc;
  Hint hint;
  std::uint8_t length; // Of the instruction.
  std::uint16_t far_targets;
  std::uint32_t pattern_elements;
  std::uint64_t trace_elements;
};

struct Branch {
  std::uint64_t pc = 0;
  Hint hint = Hint::untraced;
  std::uint8_t length = 4;
  std::vector<std::uint64_t> far_targets; // A single target is the first of these.
  std::vector<PatternElement> patterns;
  std::vector<TraceElement> trace;
  std::uint64_t stored_at = 0; // The offset of `trace` in the section.

  std::uint64_t target(PatternElement element) const {
    const int far = element.offset - lowest_offset;
    return far < far_offsets ? far_targets.at(far) : pc + std::int64_t{2} * element.offset;
  }
};

// How far a branch has come in its trace: the paper's checkpoint.
struct Position {
  std::uint32_t trace_index = 0, trace_count = 0;
  std::uint16_t pattern_step = 0, repetition = 0;
};

// Gives the next target of a branch that has one, and moves on.
inline std::uint64_t replay(const Branch &branch, Position &at) {
  if (branch.hint == Hint::single_target) return branch.far_targets[0];
  const TraceElement element = branch.trace[at.trace_index];
  const PatternElement step = branch.patterns[element.pattern_index + at.pattern_step];
  if (++at.repetition == step.repetitions) {
    at.repetition = 0;
    if (++at.pattern_step == element.pattern_size) {
      at.pattern_step = 0;
      if (++at.trace_count == element.trace_counter) {
        at.trace_count = 0;
        if (branch.trace[++at.trace_index].pattern_size == 0) at.trace_index = 0;
      }
    }
  }
  return branch.target(step);
}

namespace detail {

template <typename T> void append(std::string &bytes, const T *values, std::size_t count) {
  if (count != 0) bytes.append(reinterpret_cast<const char *>(values), count * sizeof(T));
  bytes.resize((bytes.size() + 7) / 8 * 8);
}

template <typename T>
std::vector<T> take(const std::string &bytes, std::size_t &at, std::uint64_t count) {
  if (at > bytes.size() || count > (bytes.size() - at) / sizeof(T))
    throw std::runtime_error("the branch traces are cut short");
  std::vector<T> values(count);
  if (count != 0) std::memcpy(values.data(), bytes.data() + at, count * sizeof(T));
  at += (count * sizeof(T) + 7) / 8 * 8;
  return values;
}

inline bool can_be_replayed(const Branch &branch) {
  if (branch.hint <= Hint::single_target)
    return branch.hint == Hint::untraced || !branch.far_targets.empty();
  bool sound = branch.trace.size() > 1 && branch.trace.front().pattern_size != 0 &&
               branch.trace.back().pattern_size == 0;
  for (const TraceElement element : branch.trace)
    sound &= std::size_t{element.pattern_index} + element.pattern_size <= branch.patterns.size();
  return sound;
}

} // namespace detail

inline void write_branch(std::string &bytes, const Branch &branch) {
  const BranchHeader header{branch.pc,
                            branch.hint,
                            branch.length,
                            static_cast<std::uint16_t>(branch.far_targets.size()),
                            static_cast<std::uint32_t>(branch.patterns.size()),
                            branch.trace.size()};
  detail::append(bytes, &header, 1);
  detail::append(bytes, branch.far_targets.data(), branch.far_targets.size());
  detail::append(bytes, branch.patterns.data(), branch.patterns.size());
  detail::append(bytes, branch.trace.data(), branch.trace.size());
}

// One program's: the number of crypto ranges, each range, and then branches to the end.
struct Traces {
  struct Range {
    std::uint64_t start, end;
  };

  explicit Traces(const std::string &bytes) : size(bytes.size()) {
    std::size_t at = 0;
    const std::uint64_t count = detail::take<std::uint64_t>(bytes, at, 1)[0];
    ranges = detail::take<Range>(bytes, at, count);
    while (at < bytes.size()) {
      const BranchHeader header = detail::take<BranchHeader>(bytes, at, 1)[0];
      Branch branch{header.pc, header.hint, header.length, {}, {}, {}};
      branch.far_targets = detail::take<std::uint64_t>(bytes, at, header.far_targets);
      branch.patterns = detail::take<PatternElement>(bytes, at, header.pattern_elements);
      branch.stored_at = at;
      branch.trace = detail::take<TraceElement>(bytes, at, header.trace_elements);
      if (!detail::can_be_replayed(branch)) throw std::runtime_error("a branch trace is damaged");
      branches.push_back(std::move(branch));
    }
  }

  bool is_crypto(std::uint64_t pc) const {
    for (const Range &range : ranges)
      if (pc >= range.start && pc < range.end) return true;
    return false;
  }

  std::size_t size;
  std::vector<Range> ranges;
  std::vector<Branch> branches;
};

} // namespace cassandra
