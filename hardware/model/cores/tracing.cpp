#include "cores/tracing.hpp"

#include <cassandra/compressor.hpp>

#include "cores/guest_memory.hpp"
#include "isa/execute.hpp"
#include "support/files.hpp"

namespace leaklab {
namespace {

class TracingCore final : public Core {
public:
  TracingCore(const Settings &options, PhysicalMemory &memory)
      : options_(options), guest_(memory), given_(read_file(options.text("given"))) {
    for (const cassandra::Branch &branch : given_.branches) find(branch.pc, 0)->expected = &branch;
  }

  ~TracingCore() override {
    std::string traces;
    std::ofstream listed(options_.text("branches"));
    for (auto &[pc, seen] : branches_) {
      if (given_.branches.empty()) {
        cassandra::Branch branch = seen.compressor.finish();
        if (seen.returns_to_caller)
          branch = {pc, cassandra::Hint::untraced, branch.length, {}, {}, {}};
        cassandra::write_branch(traces, branch);
      }
      listed << pc << ' ' << seen.compressor.decisions << ' ' << seen.compressor.vanilla_size << ' '
             << seen.differs << '\n';
    }
    std::ofstream(options_.text("traces"), std::ios::binary) << traces;
  }

  Trap run(Hart &hart, Translation &space, Cycle limit) override {
    Port port{guest_, space, cycle};
    Trap trap = Trap::none;
    u64 pc = hart.pc;
    u64 page_number = ~u64{0};
    Instruction *page = nullptr;
    for (PhysicalAddress physical{}; port.now < limit; ++port.now) {
      if (pc >> page_bits != page_number) {
        page = space.translate<may_execute>(pc, physical) ? guest_.page(pc, space) : nullptr;
        page_number = pc >> page_bits;
      }
      const Instruction *in = page != nullptr ? guest_.instruction(pc, page, space) : nullptr;
      const u8 length = in != nullptr ? in->length : 0;
      u64 next = pc + length;
      port.branched = false;
      trap = in != nullptr ? execute(*in, pc, next, hart, port) : Trap::page_fault;
      if (trap != Trap::none) [[unlikely]] {
        illegal_bits = in != nullptr ? in->bits : 0;
        break;
      }
      if (port.branched) note(pc, length, next, port.returned);
      pc = next;
    }
    hart.pc = pc;
    instructions += port.now - cycle;
    cycle = port.now;
    return trap;
  }

  void drain() override {}
  void report(Counters & /*counters*/) const override {}

private:
  struct Port {
    template <bool write, typename T> [[gnu::always_inline]] bool access(u64 address, T &value) {
      PhysicalAddress first{};
      PhysicalAddress last{};
      if (!GuestMemory::locate<write>(space, address, sizeof(T), first, last)) return false;
      guest.copy<write>(first, last, value);
      return true;
    }
    template <typename T> [[gnu::always_inline]] bool load(u64 address, T &value) {
      return access<false>(address, value);
    }
    template <typename T> [[gnu::always_inline]] bool store(u64 address, T value) {
      return access<true>(address, value);
    }
    static bool flush(u64 /*address*/) { return true; }
    void wait_for(u8 /*reg*/) {}
    void use(Unit /*unit*/) {}
    void branch(u64 /*pc*/, bool /*taken*/) { branched = true, returned = false; }
    void jump(const Instruction &in, u64 /*pc*/, u64 /*target*/) {
      branched = true;
      returned = in.rs1 == abi::ra && in.rd == sink_register;
    }
    void fence() {}
    void fence_instructions() { guest.memory.code().forget_all(); }
    void pause() {}
    u64 read_timer() const { return now; }
    u64 instructions_retired() const { return now; }

    GuestMemory &guest;
    Translation &space;
    Cycle now;
    bool branched = false;
    bool returned = false;
  };

  struct Seen {
    cassandra::Compressor compressor;
    const cassandra::Branch *expected = nullptr;
    cassandra::Position position{};
    bool differs = false;
    bool returns_to_caller = false; // Out of crypto code, so its target is not the algorithm's.
  };

  // Null outside the crypto ranges.
  Seen *find(u64 pc, u8 length) {
    if (!given_.is_crypto(pc)) return nullptr;
    return &branches_.try_emplace(pc, Seen{{pc, length}}).first->second;
  }

  void note(u64 pc, u8 length, u64 target, bool is_return) {
    auto &[known_pc, seen] = recent_[pc / 2 % recent_.size()];
    if (known_pc != pc) known_pc = pc, seen = find(pc, length);
    if (seen == nullptr) return;
    if (is_return && !given_.is_crypto(target)) seen->returns_to_caller = true;
    if (given_.branches.empty()) return seen->compressor.add(target);
    ++seen->compressor.decisions;
    if (seen->expected == nullptr)
      seen->differs = true;
    else if (seen->expected->hint != cassandra::Hint::untraced)
      seen->differs |= cassandra::replay(*seen->expected, seen->position) != target;
  }

  Settings options_;
  GuestMemory guest_;
  cassandra::Traces given_;
  std::map<u64, Seen> branches_;
  std::array<std::pair<u64, Seen *>, 4096> recent_{};
};

} // namespace

std::unique_ptr<Core> make_tracing_core(const Settings &options, PhysicalMemory &memory) {
  return std::make_unique<TracingCore>(options, memory);
}

} // namespace leaklab
