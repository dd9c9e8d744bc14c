// What the benchmarks' C programs share. Each makes one trial, and prints one JSON object.
#ifndef GT_BENCH_H
#define GT_BENCH_H

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "ghost_thread.h"

enum { TRIAL_LIMIT_SECONDS = 20, REALTIME_LIMIT_MS = 5000 };

static inline _Noreturn void fail(const char *reason) {
  fprintf(stderr, "%s\n", reason);
  _exit(1);
}

static inline int checked(int result) {
  if (result < 0) fail(GT_strerror(result));
  return result;
}

static inline void begin(int argc, int expected) {
  if (argc != expected + 1) fail("run this through the Python module of the same name");
  alarm(TRIAL_LIMIT_SECONDS);
}

static inline double seconds_on(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline double now(void) { return seconds_on(CLOCK_MONOTONIC); }

static inline GT_options with_priority(const char *priority) {
  GT_options options = GT_default_options();
  options.realtime = strcmp(priority, "realtime") == 0;
  options.realtime_limit_ms = REALTIME_LIMIT_MS;
  return options;
}

// Pins the caller to its first core, and returns its last, for the noise.
static inline int split_cores(void) {
  cpu_set_t allowed, first;
  CPU_ZERO(&first);
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) fail("cannot read the affinity");
  int last = 0;
  for (int core = 0; core < CPU_SETSIZE; core++) {
    if (!CPU_ISSET(core, &allowed)) continue;
    if (CPU_COUNT(&first) == 0) CPU_SET(core, &first);
    last = core;
  }
  if (sched_setaffinity(0, sizeof first, &first) != 0) fail("cannot set the affinity");
  return last;
}

static inline GT_counters finish(int id) {
  GT_counters counters;
  checked(GT_pause(id));
  checked(GT_read_counters(id, &counters));
  checked(GT_stop(id));
  return counters;
}

#endif
