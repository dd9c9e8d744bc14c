// The SBI layer: what Linux needs of machine mode on one hart, and leaklab's bench extension.
#ifndef LEAKLAB_SBI_H
#define LEAKLAB_SBI_H

#include "device.h"

// What the host puts after this program's image. targets/rocket/linux/boot.py writes it.
struct boot {
  uint64_t kernel, device_tree, job, memory_end;
  uint64_t pauses; // Whether the job comes only after the boot.
  uint64_t patience;
};
extern const struct boot image_end;
#define BOOT (&image_end)

// How a job begins. The rest is for /init.
struct job {
  uint64_t seed;
  uint64_t patience; // Cycles without a trap from user mode, after which Linux counts as hung.
};

enum { A0 = 10, A1, A2, A6 = 16, A7 };

// calls.c
void answer_call(uint64_t *reg);
__attribute__((noreturn)) void fail(const char *why);

// timer.c
void set_timer(uint64_t time);
void timer_interrupt(void);
void watch(const volatile uint64_t *counter);
void set_patience(uint64_t cycles);

// For a machine that lacks some of Rocket's instructions. It says whether it knew this one.
__attribute__((weak)) bool stand_in_for(uint32_t instruction, uint64_t *reg);

#endif
