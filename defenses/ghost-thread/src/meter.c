#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "meter.h"

// CPU clocks cost a system call each, and no noise flows meanwhile, so they are read seldom.
#define SAMPLE_PERIOD_NS GT_NS_PER_MS
#define PREEMPTED_NS UINT64_C(100000)

static gt_sample read_clocks(clockid_t victim) {
  gt_sample sample;
  sample.before_ns = gt_clock_ns(CLOCK_MONOTONIC);
  sample.victim_ns = gt_clock_ns(victim);
  sample.own_ns = gt_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  sample.after_ns = gt_clock_ns(CLOCK_MONOTONIC);
  return sample;
}

// Reading a CPU clock is just when the scheduler notices that a time slice is used up.
static gt_sample take_sample(clockid_t victim) {
  const gt_sample sample = read_clocks(victim);
  return sample.after_ns - sample.before_ns < PREEMPTED_NS ? sample : read_clocks(victim);
}

static uint64_t excess(uint64_t value, uint64_t over) { return value > over ? value - over : 0; }

void gt_meter_sample(gt_meter *meter) {
  const gt_sample now = take_sample(meter->victim);
  const uint64_t wall = excess(now.after_ns, meter->last_sample.before_ns);
  const uint64_t own = excess(now.own_ns, meter->last_sample.own_ns);
  const uint64_t victim = excess(now.victim_ns, meter->last_sample.victim_ns);
  gt_count(&meter->running_ns, own);
  gt_count(&meter->victim_ns, victim);
  // The victim ran alone for at most as long as the noise thread was off its core.
  gt_count(&meter->beside_ns, excess(victim, excess(wall, own)));
  meter->last_sample = now;
}

uint64_t gt_meter_begin(gt_meter *meter, clockid_t victim) {
  meter->victim = victim;
  meter->last_sample = take_sample(victim);
  return meter->last_tick_ns = meter->last_sample.after_ns;
}

uint64_t gt_meter_tick(gt_meter *meter) {
  const uint64_t now = gt_clock_ns(CLOCK_MONOTONIC);
  gt_count(&meter->active_ns, excess(now, meter->last_tick_ns));
  if (excess(now, meter->last_sample.after_ns) >= SAMPLE_PERIOD_NS) gt_meter_sample(meter);
  return meter->last_tick_ns = now;
}

void gt_meter_end(gt_meter *meter) {
  gt_meter_tick(meter);
  gt_meter_sample(meter);
}

void gt_meter_read(const gt_meter *meter, GT_counters *counters) {
  counters->loads = meter->loads;
  counters->active_ns = meter->active_ns;
  counters->running_ns = meter->running_ns;
  counters->beside_ns = meter->beside_ns;
  counters->victim_ns = meter->victim_ns;
}

double GT_loads_per_window(const GT_counters *counters, double window_ns) {
  if (counters->active_ns == 0) return 0;
  return (double)counters->loads * window_ns / (double)counters->active_ns;
}

double GT_overlap(const GT_counters *counters) {
  if (counters->victim_ns == 0) return 0;
  const double share = (double)counters->beside_ns / (double)counters->victim_ns;
  return share < 1 ? share : 1;
}
