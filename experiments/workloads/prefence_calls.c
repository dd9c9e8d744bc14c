/* Sets and clears PreFence's flag, and does nothing else. */
#include "leaklab_prefence.h"

enum { PAIRS = 1000 };

int main(int argc, char **argv) {
  (void)argc, (void)argv;
  leaklab_pin(leaklab_allowed_core(0));
  leaklab_region_begin();
  /* A kernel without the patch refuses, which shows the cost of the bare system call. */
  for (unsigned long call = 1; call <= 2UL * PAIRS; call++) leaklab_set_prefence(call % 2);
  leaklab_region_end();
  leaklab_report("calls", 2UL * PAIRS);
  return 0;
}
