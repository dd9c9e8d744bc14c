// Defences with one mistake each, which the platform must catch. No installed model has them.

#include "defenses/fase/fase.hpp"

namespace leaklab {
namespace {

template <typename Sound> class SkipsOneSet : public Sound {
public:
  SkipsOneSet(const Settings &options, PrivateCaches &caches)
      : Sound(options, caches), set_(options.number("set")) {}

private:
  bool must_flush(u32 slot) override {
    return slot / this->caches_.l1d.ways != set_ && Sound::must_flush(slot);
  }
  u64 set_;
};

class NeverClearsBits : public Llsf {
  using Llsf::Llsf;
  // NOLINTNEXTLINE(bugprone-parent-virtual-call): skipping Llsf::flush is the mistake
  Cycle flush() override { return FullFlush::flush(); }
};

// The flag as the paper's section 4 words it.
class FlagBackwards : public Llsf {
  using Llsf::Llsf;
  void on_access(u32 slot, bool critical) override {
    Llsf::on_access(slot, critical);
    flag_ |= critical;
  }
  Cycle flush() override {
    if (!flag_) return Llsf::flush();
    flag_ = false;
    clear_bits();
    return 0;
  }
  bool flag_ = false;
};

[[maybe_unused]] const bool registered =
    register_defense<SkipsOneSet<FullFlush>>("full-flush-skips-a-set") &&
    register_defense<SkipsOneSet<Llsf>>("llsf-skips-a-set") &&
    register_defense<SkipsOneSet<Clsf>>("clsf-skips-a-set") &&
    register_defense<NeverClearsBits>("llsf-never-clears") &&
    register_defense<FlagBackwards>("clsf-flag-backwards");

} // namespace
} // namespace leaklab
