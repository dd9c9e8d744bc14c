/* Ends in the way that its argument names. */
#include "leaklab.h"

int main(int argc, char **argv) {
  (void)argc;
  if (leaklab_option(argv, "sleeps", 0)) pause();
  if (leaklab_option(argv, "faults", 0))
    *(volatile int *)(uintptr_t)leaklab_option(argv, "at", 8) = 0;
#if defined(__riscv)
  if (leaklab_option(argv, "flushes", 0)) __asm__ volatile(".4byte 0x0000000b");
#endif
  return 0;
}
