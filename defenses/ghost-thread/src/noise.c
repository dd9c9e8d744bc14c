// The controlling side of a noise thread.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "noise.h"

#include <signal.h>

// Longer than an idle core takes to wake. While the caller spins, the scheduler also has no reason
// to put the noise thread on the caller's own core.
#define WAKE_SPIN_NS UINT64_C(200000)
#define RETURN_SPIN_NS UINT64_C(20000)

static void name_caller_as_victim(gt_noise *noise) {
  clockid_t clock = CLOCK_PROCESS_CPUTIME_ID;
  pthread_getcpuclockid(pthread_self(), &clock);
  noise->victim = clock;
}

// The thread leaves its loop to wake a sleeping caller, who should not get ahead of its return.
static void await_next_load(const gt_noise *noise) {
  const uint64_t loads = noise->meter.loads;
  const uint64_t deadline = gt_clock_ns(CLOCK_MONOTONIC) + RETURN_SPIN_NS;
  while (noise->meter.loads == loads && gt_clock_ns(CLOCK_MONOTONIC) < deadline) continue;
}

// A caller left on a real-time ghost's core would starve until the scheduler moved it, which can
// take a good part of a second. Returns whether `previous` has to be restored.
static bool leave_core(int core, cpu_set_t *previous) {
  if (core == GT_ANY_CORE || sched_getaffinity(0, sizeof *previous, previous) != 0) return false;
  if (!CPU_ISSET(core, previous) || CPU_COUNT(previous) == 1) return false;
  cpu_set_t others = *previous;
  CPU_CLR(core, &others);
  return sched_setaffinity(0, sizeof others, &others) == 0;
}

// The thread starts with every signal blocked, so that none of the program's lands on it.
static bool create_thread(gt_noise *noise) {
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const int error = pthread_create(&noise->thread, NULL, gt_noise_main, noise);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return error == 0;
}

// Joining is a cancellation point, and the caller holds a lock.
static void join_thread(gt_noise *noise) {
  int previous = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous);
  pthread_join(noise->thread, NULL);
  pthread_setcancelstate(previous, &previous);
  gt_loader_release(&noise->loader);
}

static int launch(gt_noise *noise) {
  name_caller_as_victim(noise);
  gt_mailbox_post(&noise->mailbox, GT_ORDER_RUN);
  if (!create_thread(noise)) {
    gt_loader_release(&noise->loader);
    return GT_ERROR_RESOURCES;
  }
  // No spinning here: the thread inherits the caller's mask, and may need this core to move away.
  const bool slept = gt_mailbox_await(&noise->mailbox, 0);
  if (noise->startup_error != GT_OK)
    join_thread(noise);
  else if (slept)
    await_next_load(noise);
  return noise->startup_error;
}

int gt_noise_start(gt_noise *noise, const void *base, size_t size, const GT_options *options,
                   const gt_placement *placement) {
  *noise = (gt_noise){.options = *options, .placement = *placement};
  int error = gt_loader_init(&noise->loader, base, size, options->source);
  if (error != GT_OK) return error;
  cpu_set_t mask;
  const bool left = leave_core(placement->core, &mask);
  error = launch(noise);
  if (left) sched_setaffinity(0, sizeof mask, &mask);
  return error;
}

void gt_noise_pause(gt_noise *noise) { gt_mailbox_post(&noise->mailbox, GT_ORDER_PAUSE); }

void gt_noise_resume(gt_noise *noise) {
  const int core = noise->placement.core;
  cpu_set_t mask;
  const bool left = core != GT_ANY_CORE && sched_getcpu() == core && leave_core(core, &mask);
  name_caller_as_victim(noise);
  gt_mailbox_post(&noise->mailbox, GT_ORDER_RUN);
  if (gt_mailbox_await(&noise->mailbox, WAKE_SPIN_NS)) await_next_load(noise);
  if (left) sched_setaffinity(0, sizeof mask, &mask);
}

void gt_noise_stop(gt_noise *noise) {
  gt_mailbox_post(&noise->mailbox, GT_ORDER_STOP);
  join_thread(noise);
}

void gt_noise_read(gt_noise *noise, GT_counters *counters) {
  gt_mailbox_await(&noise->mailbox, 0);
  gt_meter_read(&noise->meter, counters);
  counters->demotions = noise->demotions;
  counters->core = noise->placement.core;
  counters->realtime = noise->realtime;
}
