#include "cores/footprint.hpp"

#include <fstream>

#include "cores/untimed.hpp"

namespace leaklab {
namespace {

class FootprintCore final : public UntimedCore<FootprintCore> {
public:
  FootprintCore(std::string path, PhysicalMemory &memory)
      : UntimedCore(memory), path_(std::move(path)) {}

  ~FootprintCore() override {
    std::ofstream out(path_);
    for (const auto &[pc, seen] : seen_)
      out << pc << ' ' << seen.caller << ' ' << seen.is_branch << ' ' << seen.count << ' '
          << seen.hash << ' ' << seen.least << ' ' << seen.greatest << '\n';
  }

  void executed(const Hart &hart, u64 pc, u8 /*length*/, u64 next, const Effects &effects) {
    if (!hart.scf || effects.returned || !(effects.accessed || effects.branched)) return;
    const u64 value = effects.branched ? next : effects.address / line_size;
    Seen &seen = seen_.try_emplace(pc, Seen{hart.reg[abi::ra], effects.branched}).first->second;
    ++seen.count;
    seen.hash = Random(seen.hash ^ value, "").next();
    seen.least = std::min(seen.least, value);
    seen.greatest = std::max(seen.greatest, value);
  }

private:
  struct Seen {
    u64 caller;
    bool is_branch;
    u64 count = 0, hash = 0, least = ~u64{0}, greatest = 0;
  };

  std::string path_;
  std::unordered_map<u64, Seen> seen_;
};

} // namespace

std::unique_ptr<Core> make_footprint_core(const std::string &path, PhysicalMemory &memory) {
  return std::make_unique<FootprintCore>(path, memory);
}

} // namespace leaklab
