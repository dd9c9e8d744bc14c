#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "pacer.h"

#include "os.h"

// Loads that are later than this are dropped: they would protect nothing, and arrive as a burst.
#define MAX_LATENESS_NS UINT64_C(10000)
// Beyond any CPU, and small enough that the credit cannot overflow.
#define MAX_RATE UINT64_C(1000000000000)

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

gt_pacer gt_pacer_start(uint64_t rate, uint64_t now_ns) {
  return (gt_pacer){.rate = smaller(rate, MAX_RATE), .last_ns = now_ns};
}

size_t gt_pacer_take(gt_pacer *pacer, uint64_t now_ns, size_t limit) {
  // No longer time can earn more than the ceiling, so the product below stays in range.
  const uint64_t longest = pacer->rate < 1000000 ? 2 * GT_NS_PER_SECOND : 2 * GT_NS_PER_MS;
  const uint64_t elapsed = smaller(now_ns - pacer->last_ns, longest);
  const uint64_t ceiling = GT_NS_PER_SECOND + MAX_LATENESS_NS * pacer->rate;
  pacer->last_ns = now_ns;
  pacer->credit = smaller(pacer->credit + elapsed * pacer->rate, ceiling);
  const uint64_t due = smaller(pacer->credit / GT_NS_PER_SECOND, limit);
  pacer->credit -= due * GT_NS_PER_SECOND;
  return (size_t)due;
}

uint64_t gt_pacer_idle_ns(const gt_pacer *pacer) {
  if (pacer->credit >= GT_NS_PER_SECOND) return 0;
  return (GT_NS_PER_SECOND - pacer->credit + pacer->rate - 1) / pacer->rate;
}
