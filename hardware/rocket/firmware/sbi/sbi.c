// Starts Linux, and takes the traps that the hardware does not hand to it.
#include "sbi.h"

enum { ILLEGAL = 2, SUPERVISOR_CALL = 9 };
enum { SIE = 1 << 1, SPIE = 1 << 5, SPP = 1 << 8, MPP = 3 << 11, MPP_SUPERVISOR = 1 << 11 };
enum { SUPERVISOR_INTERRUPTS = 0x222, MACHINE_TIMER = 1 << 7, EXCEPTIONS = 0xb1ff };
#define RDTIME 0xc0102073 // With x0 as its destination.

void trap(void);
extern char stack_end[];

// Does what the hardware would have done, had the exception been delegated.
static void pass_on(void) {
  const uint64_t status = READ_CSR(mstatus);
  const uint64_t previous = (status & MPP_SUPERVISOR ? SPP : 0) | (status & SIE ? SPIE : 0);
  WRITE_CSR(scause, READ_CSR(mcause));
  WRITE_CSR(stval, READ_CSR(mtval));
  WRITE_CSR(sepc, READ_CSR(mepc));
  WRITE_CSR(mepc, READ_CSR(stvec));
  WRITE_CSR(mstatus, (status & ~(uint64_t)(SIE | SPIE | SPP | MPP)) | previous | MPP_SUPERVISOR);
}

// Rocket has no `time` register.
static bool emulate(uint32_t instruction, uint64_t *reg) {
  if ((instruction & ~(31U << 7)) != RDTIME) return stand_in_for && stand_in_for(instruction, reg);
  reg[instruction >> 7 & 31] = TIME;
  return true;
}

void handle_trap(uint64_t *reg) {
  const uint64_t cause = READ_CSR(mcause);
  if (cause == TIMER_INTERRUPT) return timer_interrupt();
  if ((READ_CSR(mstatus) & MPP) == MPP) fail("the SBI layer faulted, at pc");
  if (cause == SUPERVISOR_CALL)
    answer_call(reg);
  else if (cause != ILLEGAL || !emulate(READ_CSR(mtval), reg))
    return pass_on();
  WRITE_CSR(mepc, READ_CSR(mepc) + 4);
}

int main(void) {
  WRITE_CSR(mscratch, stack_end);
  WRITE_CSR(mtvec, trap);
  allow_all_memory();
  WRITE_CSR(mcounteren, 7);
  WRITE_CSR(medeleg, EXCEPTIONS & ~(1 << ILLEGAL));
  WRITE_CSR(mideleg, SUPERVISOR_INTERRUPTS);
  WRITE_CSR(mip, 0);
  WRITE_CSR(satp, 0);
  set_patience(BOOT->patience);
  WRITE_CSR(mie, MACHINE_TIMER);
  WRITE_CSR(mstatus, MPP_SUPERVISOR);
  WRITE_CSR(mepc, BOOT->kernel);
  register uint64_t hart __asm__("a0") = 0, tree __asm__("a1") = BOOT->device_tree;
  __asm__ volatile("mret" ::"r"(hart), "r"(tree));
  __builtin_unreachable();
}
