// The counters of one noise thread. Only that thread writes them; any thread may read them.
#ifndef GT_METER_H
#define GT_METER_H

#include "ghost_thread.h"
#include "os.h"

typedef struct gt_sample {
  uint64_t own_ns, victim_ns;
  uint64_t before_ns, after_ns; // wall time on either side of those two readings
} gt_sample;

typedef struct gt_meter {
  _Atomic uint64_t loads, active_ns, running_ns, victim_ns, beside_ns;
  clockid_t victim;
  uint64_t last_tick_ns;
  gt_sample last_sample;
} gt_meter;

// With one writer, a load and a store do what a locked addition would, without its stall.
static inline void gt_count(_Atomic uint64_t *counter, uint64_t amount) {
  const uint64_t total = atomic_load_explicit(counter, memory_order_relaxed) + amount;
  atomic_store_explicit(counter, total, memory_order_relaxed);
}

// Bracket each stretch of noise, and tick at least every few microseconds within it.
// Begin and tick return the time.
uint64_t gt_meter_begin(gt_meter *meter, clockid_t victim);
uint64_t gt_meter_tick(gt_meter *meter);
void gt_meter_end(gt_meter *meter);

// Call just before and just after the thread sleeps within a stretch.
void gt_meter_sample(gt_meter *meter);

void gt_meter_read(const gt_meter *meter, GT_counters *counters);

#endif
