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
  Trap run(Hart &hart, Translation &space, Cycle limit) final {
    Port port{guest_, space, cycle, {}};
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
      port.effects = {};
      trap = in != nullptr ? execute(in->op, *in, pc, next, hart, port) : Trap::page_fault;
      if (trap != Trap::none) [[unlikely]] {
        illegal_bits = in != nullptr ? in->bits : 0;
        break;
      }
      static_cast<Analysis *>(this)->executed(hart, pc, length, next, port.effects);
      pc = next;
    }
    hart.pc = pc;
    instructions += port.now - cycle;
    cycle = port.now;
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

  GuestMemory guest_;
};

} // namespace leaklab
