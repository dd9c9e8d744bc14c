// pacing even|burst RATE: the rate reached, and the share of windows without a single load, as
// another core sees the counters.
#define _GNU_SOURCE
#include "bench.h"

static const double SECONDS = 0.4, WINDOW_SECONDS = 20e-6;
static _Alignas(64) unsigned char region[4096];

int main(int argc, char **argv) {
  begin(argc, 2);
  GT_options options = GT_default_options();
  options.pacing = strcmp(argv[1], "burst") == 0 ? GT_PACING_BURST : GT_PACING_EVEN;
  options.rate = strtoull(argv[2], NULL, 10);
  options.core = split_cores();
  const int id = checked(GT_add_with(region, sizeof region, &options));

  GT_counters counters = {0};
  double windows = 0, bare = 0;
  for (const double end = now() + SECONDS; now() < end;) {
    const uint64_t before = counters.loads;
    for (const double window_end = now() + WINDOW_SECONDS; now() < window_end;) continue;
    checked(GT_read_counters(id, &counters));
    windows++;
    bare += counters.loads == before;
  }
  counters = finish(id);
  printf("{\"rate\": %f, \"bare\": %f, \"busy\": %f}\n", GT_loads_per_window(&counters, 1e9),
         bare / windows, (double)counters.running_ns / (double)counters.active_ns);
  return 0;
}
