// What a noise thread does.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "noise.h"
#include "pacer.h"

enum { FIRST_LOADS = 64, BATCHES_PER_TICK = 16 };

// A sleep overshoots by some tens of microseconds, so the end of each wait is spun.
#define SLEEP_MARGIN_NS UINT64_C(200000)

static void load(gt_noise *noise, size_t count) {
  noise->loader.load(&noise->loader, count);
  gt_count(&noise->meter.loads, count);
}

static uint64_t tick(gt_noise *noise) {
  const uint64_t now = gt_meter_tick(&noise->meter);
  if (now >= noise->realtime_ends_ns && noise->realtime && gt_set_realtime(false)) {
    noise->realtime = false;
    noise->demotions++;
  }
  return now;
}

static void sleep_for(gt_noise *noise, uint32_t message, uint64_t duration_ns) {
  gt_meter_sample(&noise->meter);
  gt_mailbox_sleep(&noise->mailbox, message, duration_ns);
  gt_meter_sample(&noise->meter);
}

// Makes `count` loads at full speed, or fewer if a new message comes.
static void flood(gt_noise *noise, uint32_t message, uint64_t count) {
  for (unsigned batch = 1; count > 0 && gt_mailbox_holds(&noise->mailbox, message); batch++) {
    const size_t loads = count < noise->loader.batch ? (size_t)count : noise->loader.batch;
    load(noise, loads);
    count -= loads;
    if (batch % BATCHES_PER_TICK == 0) tick(noise);
  }
}

static void pace_evenly(gt_noise *noise, uint32_t message) {
  gt_pacer pacer = gt_pacer_start(noise->options.rate, tick(noise));
  const bool may_sleep = noise->options.rate < GT_NS_PER_SECOND / SLEEP_MARGIN_NS;
  while (gt_mailbox_holds(&noise->mailbox, message)) {
    load(noise, gt_pacer_take(&pacer, tick(noise), noise->loader.batch));
    if (may_sleep && gt_pacer_idle_ns(&pacer) > SLEEP_MARGIN_NS)
      sleep_for(noise, message, gt_pacer_idle_ns(&pacer) - SLEEP_MARGIN_NS);
  }
}

static void pace_in_bursts(gt_noise *noise, uint32_t message) {
  const uint64_t period_ns = noise->options.burst_loads * GT_NS_PER_SECOND / noise->options.rate;
  while (gt_mailbox_holds(&noise->mailbox, message)) {
    const uint64_t next_burst = tick(noise) + period_ns;
    flood(noise, message, noise->options.burst_loads);
    for (uint64_t now = tick(noise); now < next_burst && gt_mailbox_holds(&noise->mailbox, message);
         now = tick(noise))
      sleep_for(noise, message, next_burst - now);
  }
}

static void run(gt_noise *noise, uint32_t message) {
  const GT_options *options = &noise->options;
  const uint64_t now = gt_meter_begin(&noise->meter, noise->victim);
  if (noise->realtime_ends_ns == 0)
    noise->realtime_ends_ns = now + options->realtime_limit_ms * GT_NS_PER_MS;

  load(noise, options->rate == 0 ? FIRST_LOADS : 1);
  gt_mailbox_confirm(&noise->mailbox, message);
  if (options->rate == 0)
    flood(noise, message, UINT64_MAX);
  else if (options->pacing == GT_PACING_EVEN)
    pace_evenly(noise, message);
  else
    pace_in_bursts(noise, message);
  tick(noise);
  gt_meter_end(&noise->meter);
}

// A pause starts the real-time limit afresh, and gives back a priority that the limit took.
static void rest(gt_noise *noise, uint32_t message) {
  noise->realtime_ends_ns = 0;
  if (noise->options.realtime && !noise->realtime) noise->realtime = gt_set_realtime(true);
  gt_mailbox_confirm(&noise->mailbox, message);
  while (gt_mailbox_holds(&noise->mailbox, message))
    gt_mailbox_sleep(&noise->mailbox, message, GT_FOREVER);
}

static int settle(gt_noise *noise) {
  // A real-time caller passes its class on, and this thread must not keep it unasked.
  gt_set_realtime(false);
  const gt_placement *placement = &noise->placement;
  const bool moved = sched_setaffinity(0, sizeof placement->mask, &placement->mask) == 0;
  if (!moved && placement->core != GT_ANY_CORE) return GT_ERROR_CORE;
  if (noise->options.realtime && !gt_set_realtime(true)) return GT_ERROR_PRIORITY;
  noise->realtime = noise->options.realtime;
  return GT_OK;
}

void *gt_noise_main(void *argument) {
  gt_noise *noise = argument;
  noise->startup_error = settle(noise);
  if (noise->startup_error != GT_OK) {
    gt_mailbox_confirm(&noise->mailbox, noise->mailbox.message);
    return NULL;
  }
  for (;;) {
    const uint32_t message = noise->mailbox.message;
    switch (gt_order_of(message)) {
    case GT_ORDER_RUN: run(noise, message); break;
    case GT_ORDER_PAUSE: rest(noise, message); break;
    case GT_ORDER_STOP: return NULL;
    }
  }
}
