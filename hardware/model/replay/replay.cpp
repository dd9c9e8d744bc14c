#include "replay/replay.hpp"

#include <fstream>

#include "memory/hierarchy.hpp"

namespace leaklab {
namespace {

constexpr Cycle cycles_between_accesses = 1000; // Each has ended before the next.
constexpr u64 most_lines = u64{1} << 32;

class Replay {
public:
  explicit Replay(const Settings &job)
      : cores_(job.number("machine.cores")), hierarchy_(job.at("machine"), job.number("seed")) {
    if (hierarchy_.llc() == nullptr) throw BadInput("a trace needs a machine with an LLC");
  }

  // Returns whether the step is a valid one.
  bool step(const std::string &verb, u64 a, u64 b, u64 c) {
    if (verb == "ways") {
      hierarchy_.set_class_ways(a, {static_cast<u32>(b), static_cast<u32>(c)});
      return true;
    }
    if (a >= cores_) return false;
    if (verb == "class") {
      hierarchy_.core(a).service_class = b;
      return b < Hierarchy::service_classes;
    }
    if (verb == "flush-all") {
      now_ = hierarchy_.flush_all(now_);
      return true;
    }
    const u64 first = b / line_size;
    if (c == 0 || c >= most_lines || first + c >= most_lines) return false;
    for (u64 line = first; line < first + c; ++line)
      if (!access(verb, a, LineAddress{static_cast<u32>(line)})) return false;
    return true;
  }

  Counters counters() const { return {{"lines_expected", expected_}, {"lines_absent", absent_}}; }

private:
  bool access(const std::string &verb, unsigned core, LineAddress line) {
    now_ += cycles_between_accesses;
    if (verb == "load") {
      hierarchy_.core(core).access(line, false, false, now_);
    } else if (verb == "flush") {
      hierarchy_.flush(line, now_);
    } else if (verb == "expect") {
      ++expected_;
      absent_ += hierarchy_.llc()->find(line) == Cache::absent;
    } else {
      return false;
    }
    return true;
  }

  u64 cores_;
  Hierarchy hierarchy_;
  Cycle now_ = 0;
  u64 expected_ = 0;
  u64 absent_ = 0;
};

} // namespace

Outcome run_replay(const Settings &job) {
  Replay replay(job);
  std::ifstream trace(job.text("replay"));
  std::string verb;
  u64 steps = 0;
  for (u64 a = 0, b = 0, c = 0; trace >> verb >> std::hex >> a >> b >> c; ++steps) {
    if (verb == "end" && a == steps) return {0, "", "", replay.counters()};
    if (!replay.step(verb, a, b, c)) break;
  }
  throw RunFailed("the trace is damaged or cut short at step " + std::to_string(steps + 1));
}

} // namespace leaklab
