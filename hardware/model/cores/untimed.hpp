#pragma once

#include "cores/core.hpp"
#include "cores/guest_memory.hpp"
#include "isa/execute.hpp"

namespace leaklab {

// What one instruction did.
struct Effects {
  bool accessed = false, branched = false, returned = false;
  u64 address = 0;
};

// A core with no timing, for analyses. After each instruction it calls, in `Analysis`,
// `executed(hart, pc, length, next, effects)`.
template <typename Analysis> class UntimedCore : public Core {
public:
  // It may pass `limit` by the rest of a line.
  Trap run(Hart &hart, Translation &space, Cycle limit) final {
    space_ = &space;
    const Cycle began = cycle;
    Trap trap = Trap::none;
    u64 page_number = ~u64{0};
    Instruction *page = nullptr;
    for (PhysicalAddress physical{}; cycle < limit && trap == Trap::none;) {
      const u64 pc = hart.pc;
      if (pc >> page_bits != page_number) {
        page = space.translate<may_execute>(pc, physical) ? guest_.page(pc, space) : nullptr;
        page_number = pc >> page_bits;
      }
      const Instruction *in = page != nullptr ? guest_.instruction(pc, page, space) : nullptr;
      trap = in != nullptr ? step_for(*in)(*this, hart, in, pc, cycle) : Trap::page_fault;
    }
    instructions += cycle - began;
    return trap;
  }

  void drain() final {}
  void report(Counters & /*counters*/) const final {}

private:
  friend Analysis;
  explicit UntimedCore(PhysicalMemory &memory) : guest_(memory) {}

  struct Port {
    template <bool write, typename T> [[gnu::always_inline]] bool access(u64 address, T &value) {
      PhysicalAddress first{};
      PhysicalAddress last{};
      if (!GuestMemory::locate<write>(space, address, sizeof(T), first, last)) return false;
      guest.copy<write>(first, last, value);
      effects = {.accessed = true, .address = address};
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
    void branch(u64 /*pc*/, bool /*taken*/) { effects.branched = true; }
    void jump(const Instruction &in, u64 /*pc*/, u64 /*target*/) {
      effects.branched = true;
      effects.returned = in.rs1 == abi::ra && in.rd == sink_register;
    }
    void fence() {}
    void fence_instructions() { guest.memory.code().forget_all(); }
    void pause() {}
    u64 read_timer() const { return now; }
    u64 instructions_retired() const { return now; }

    GuestMemory &guest;
    Translation &space;
    Cycle now;
    Effects effects;
  };

  // As the in-order core's: each op has its own code, which jumps to the next within a line.
  template <Op op, u8 length>
  static Trap step(UntimedCore &core, Hart &hart, const Instruction *in, u64 pc, Cycle now) {
    if constexpr (op == Op::undecoded) return core.stop(hart, pc, now, Trap::none);
    u64 next = pc + length;
    {
      Port port{core.guest_, *core.space_, now, {}};
      if (const Trap trap = execute(op, *in, pc, next, hart, port); trap != Trap::none)
          [[unlikely]] {
        core.illegal_bits = in->bits;
        return core.stop(hart, pc, now, trap);
      }
      static_cast<Analysis &>(core).executed(hart, pc, length, next, port.effects);
    }
    if (next != pc + length || (next ^ pc) >= line_size)
      return core.stop(hart, next, now + 1, Trap::none);
    return step_for(in[length / 2])(core, hart, in + length / 2, next, now + 1);
  }

  using Step = Trap (*)(UntimedCore &, Hart &, const Instruction *, u64, Cycle);
  [[gnu::always_inline]] static Step step_for(const Instruction &in) {
    static constexpr auto steps = table_of_ops([](auto op) {
      constexpr u8 shortest = can_be_compressed(op()) ? 2 : 4;
      return std::array<Step, 2>{&step<op(), shortest>, &step<op(), 4>};
    });
    return steps[static_cast<u8>(in.op)][in.length / 4];
  }

  Trap stop(Hart &hart, u64 pc, Cycle now, Trap trap) {
    hart.pc = pc, cycle = now;
    return trap;
  }

  GuestMemory guest_;
  Translation *space_ = nullptr; // Of the current call of `run`.
};

} // namespace leaklab
