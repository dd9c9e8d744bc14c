// Priority and pinning, as the kernel reports them. Every real-time spell has a short limit.
#define _GNU_SOURCE
#include <sched.h>
#include <sys/resource.h>

#include "harness.h"

enum { NOBODY = 65534 };
static uint32_t sbox[256];

static int add(bool realtime, int core, uint32_t limit_ms) {
  GT_options options = GT_default_options();
  options.realtime = realtime;
  options.core = core;
  options.realtime_limit_ms = limit_ms;
  return GT_add_with(sbox, sizeof sbox, &options);
}

// Confines the process to its first `count` cores, and returns the last of them.
static int confine(int count) {
  cpu_set_t allowed, kept;
  EXPECT(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  if (CPU_COUNT(&allowed) < count) _exit(SKIPPED);
  CPU_ZERO(&kept);
  int core = -1;
  while (CPU_COUNT(&kept) < count) {
    core++;
    if (CPU_ISSET(core, &allowed)) CPU_SET(core, &kept);
  }
  EXPECT(sched_setaffinity(0, sizeof kept, &kept) == 0);
  return core;
}

static pid_t noise_thread(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (tasks == NULL) _exit(SKIPPED);
  pid_t found = -1;
  for (const struct dirent *task = readdir(tasks); task != NULL; task = readdir(tasks)) {
    const pid_t id = (pid_t)strtol(task->d_name, NULL, 10);
    if (id > 0 && id != getpid()) found = id;
  }
  closedir(tasks);
  return found;
}

static void a_refused_priority_is_an_error_and_leaves_no_thread(void) {
  confine(2);
  EXPECT(setrlimit(RLIMIT_RTPRIO, &(struct rlimit){0, 0}) == 0);
  if (geteuid() == 0 && setuid(NOBODY) != 0) _exit(SKIPPED);
  EXPECT(add(true, GT_ANY_CORE, 100) == GT_ERROR_PRIORITY);
  EXPECT(add(true, GT_ANY_CORE, 100) == GT_ERROR_PRIORITY); // the first gave its core back
  EVENTUALLY(thread_count() == 1);
}

static void real_time_never_takes_the_only_core(void) {
  const int core = confine(1);
  EXPECT(add(true, GT_ANY_CORE, 100) == GT_ERROR_LAST_CORE);
  EXPECT(add(true, core, 100) == GT_ERROR_LAST_CORE);
  EXPECT(thread_count() == 1);
}

static void real_time_is_pinned_and_ends_at_its_limit(void) {
  const int core = confine(2);
  const int id = add(true, GT_ANY_CORE, 30);
  if (id == GT_ERROR_PRIORITY) _exit(SKIPPED);
  cpu_set_t mask;
  EXPECT(sched_getaffinity(noise_thread(), sizeof mask, &mask) == 0);
  EXPECT(CPU_COUNT(&mask) == 1 && CPU_ISSET(core, &mask) && counters_of(id).core == core);
  EXPECT(add(true, GT_ANY_CORE, 30) == GT_ERROR_LAST_CORE);
  EXPECT(sched_getaffinity(0, sizeof mask, &mask) == 0 && CPU_COUNT(&mask) == 2); // ours is intact

  EVENTUALLY(counters_of(id).demotions == 1);
  EXPECT(sched_getscheduler(noise_thread()) == SCHED_OTHER && flows(id));
  EXPECT(GT_pause(id) == GT_OK && counters_of(id).realtime);
  EXPECT(sched_getscheduler(noise_thread()) == SCHED_RR);
}

static void a_real_time_caller_does_not_pass_its_class_on(void) {
  if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0) _exit(SKIPPED);
  EXPECT(GT_add(sbox, 256, sizeof *sbox, false, 10) > 0); // so slow that it sleeps in any class
  EXPECT(sched_getscheduler(noise_thread()) == SCHED_OTHER);
}

static void threads_on_one_core_never_run_beside_each_other(void) {
  const int id = add(false, confine(1), 0);
  while (counters_of(id).victim_ns < 50000000) continue;
  EXPECT(GT_pause(id) == GT_OK);
  const GT_counters counters = counters_of(id);
  EXPECT(counters.running_ns > 0 && GT_overlap(&counters) < 0.05);
}

static void threads_on_two_cores_do(void) {
  const int core = confine(2);
  confine(1);
  const int id = add(false, core, 0);
  while (counters_of(id).beside_ns < 5000000) continue;
  EXPECT(GT_pause(id) == GT_OK);
  const GT_counters counters = counters_of(id);
  EXPECT(GT_overlap(&counters) > 0 && counters.beside_ns <= counters.victim_ns);
}

MAIN(CASE(a_refused_priority_is_an_error_and_leaves_no_thread),
     CASE(real_time_never_takes_the_only_core), CASE(real_time_is_pinned_and_ends_at_its_limit),
     CASE(a_real_time_caller_does_not_pass_its_class_on),
     CASE(threads_on_one_core_never_run_beside_each_other), CASE(threads_on_two_cores_do))
