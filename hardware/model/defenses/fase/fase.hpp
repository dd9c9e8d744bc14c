#pragma once

// FaSe: Li and Parameswaran, "Fast Selective Flushing to Mitigate Contention-based Cache Timing
// Attacks", 2022.

#include "defenses/full_flush/full_flush.hpp"

namespace leaklab {

// Line-level selective flush (Fig. 5): one bit for each line, set by hits as well as fills.
class Llsf : public FullFlush, public CacheObserver {
public:
  Llsf(const Settings &options, PrivateCaches &caches);
  void on_access(u32 slot, bool critical) override;

protected:
  Cycle flush() override;
  bool must_flush(u32 slot) override;
  void clear_bits();

private:
  std::vector<u8> touched_;
};

// Cache-level selective flush (Fig. 6): LLSF, only after a slice that made a critical access.
// The paper's section 4 has the flag's sense backwards; this follows its section 3.
class Clsf : public Llsf {
public:
  using Llsf::Llsf;
  void on_access(u32 slot, bool critical) override;
  void report(Counters &counters) const override;

protected:
  Cycle flush() override;

private:
  bool flag_ = false;
  u64 skipped_ = 0;
};

} // namespace leaklab
