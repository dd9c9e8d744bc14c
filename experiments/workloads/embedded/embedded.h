/* The frame of the embedded programs. Each defines `round_of_work`, which works on fresh input and
 * checks what it made. A round's result is written out, so the kernel is entered as it would be by
 * a filter. */
#ifndef LEAKLAB_EMBEDDED_H
#define LEAKLAB_EMBEDDED_H

#include "leaklab.h"

#define CHECK(condition) ((condition) ? (void)0 : leaklab_fail("wrong output: " #condition))

static enum leaklab_scope critical;

static uint32_t draw(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state >> 32;
}

static uint32_t round_of_work(void);

int main(int argc, char **argv) {
  (void)argc;
  critical = leaklab_critical_scope(argv);
  round_of_work();
  leaklab_region_begin();
  for (uint64_t left = leaklab_option(argv, "rounds", 1); left != 0; left--) {
    const uint32_t result = round_of_work();
    leaklab_emit(&result, sizeof result);
  }
  leaklab_region_end();
  return 0;
}

#endif
