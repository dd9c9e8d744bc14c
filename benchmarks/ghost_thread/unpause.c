// unpause normal|realtime IDLE_MICROSECONDS: how long the calls keep their caller waiting.
#define _GNU_SOURCE
#include "bench.h"

enum { CALLS = 300 };
static _Alignas(64) unsigned char region[4096];

static int ascending(const void *left, const void *right) {
  const double one = *(const double *)left, other = *(const double *)right;
  return (one > other) - (one < other);
}

static double percentile(double *times, int percent) {
  qsort(times, CALLS, sizeof *times, ascending);
  return times[CALLS * percent / 100];
}

static void work_for(double seconds) {
  for (const double end = now() + seconds; now() < end;) continue;
}

int main(int argc, char **argv) {
  begin(argc, 2);
  GT_options options = with_priority(argv[1]);
  options.core = split_cores();
  const double idle = strtod(argv[2], NULL) * 1e-6;

  double start = now();
  const int id = checked(GT_add_with(region, sizeof region, &options));
  const double add = now() - start;

  double pause[CALLS], unpause[CALLS];
  for (int call = 0; call < CALLS; call++) {
    work_for(50e-6);
    start = now();
    checked(GT_pause(id));
    pause[call] = now() - start;
    work_for(idle);
    start = now();
    checked(GT_unpause(id));
    unpause[call] = now() - start;
  }
  finish(id);
  printf("{\"add\": %g, \"pause\": %g, \"median\": %g, \"p99\": %g}\n", add, percentile(pause, 50),
         percentile(unpause, 50), percentile(unpause, 99));
  return 0;
}
