// Decides how many loads are due. It is told the time and never reads a clock.
#ifndef GT_PACER_H
#define GT_PACER_H

#include "ghost_thread.h"

typedef struct gt_pacer {
  uint64_t rate;
  uint64_t last_ns;
  uint64_t credit; // in billionths of a load
} gt_pacer;

// The first load is due one period after `now_ns`. The rate must not be 0.
gt_pacer gt_pacer_start(uint64_t rate, uint64_t now_ns);

// Takes the loads that are due, at most `limit`.
size_t gt_pacer_take(gt_pacer *pacer, uint64_t now_ns, size_t limit);

// Time from the last take until another load is due.
uint64_t gt_pacer_idle_ns(const gt_pacer *pacer);

#endif
