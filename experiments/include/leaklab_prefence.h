/* A program's side of PreFence. Unless its arguments ask for it, it does nothing. */
#ifndef LEAKLAB_PREFENCE_H
#define LEAKLAB_PREFENCE_H

#include "leaklab.h"

#define LEAKLAB_SET_PREFENCE 0x50464e53

/* With the last, whoever started the program has flagged it. */
enum leaklab_prefence { LEAKLAB_UNFLAGGED, LEAKLAB_FLAG_OPERATIONS, LEAKLAB_FLAGGED_THROUGHOUT };

LEAKLAB_INLINE enum leaklab_prefence leaklab_prefence(char **argv) {
  return (enum leaklab_prefence)leaklab_option(argv, "prefence", LEAKLAB_UNFLAGGED);
}

LEAKLAB_INLINE int leaklab_set_prefence(unsigned long flagged) {
  return prctl(LEAKLAB_SET_PREFENCE, flagged, 0UL, 0UL, 0UL);
}

/* Call it with 1 before the work on a secret, and with 0 after. */
LEAKLAB_INLINE void leaklab_flag(enum leaklab_prefence use, unsigned long flagged) {
  if (use == LEAKLAB_FLAG_OPERATIONS && leaklab_set_prefence(flagged) != 0)
    leaklab_fail("prefence: the kernel refused the flag");
}

#endif
