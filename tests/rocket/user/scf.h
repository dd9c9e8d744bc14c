#ifndef TESTS_SCF_H
#define TESTS_SCF_H

#include "leaklab.h"

static uint64_t scf(void) {
  uint64_t value = 0;
#if defined(__riscv)
  __asm__ volatile("csrr %0, 0x800" : "=r"(value));
#endif
  return value;
}

#endif
