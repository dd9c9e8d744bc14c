/* Does a prefetcher learn while it is off? One load walks a stride, with the flag set if PreFence
 * is asked for. With the flag clear, it takes one more step. Reports how often the line after that
 * was then cached. */
#include "leaklab_prefence.h"

enum { TRIALS = 200, STEPS = 8, STRIDE = 5 * LEAKLAB_LINE, PAGE = 4096, ARRIVAL = 1000 };

__attribute__((noinline)) static void step(const uint8_t *address) {
  leaklab_load(address);
  leaklab_fence();
}

int main(int argc, char **argv) {
  (void)argc;
  static uint8_t pages[TRIALS][PAGE] __attribute__((aligned(PAGE)));
  const enum leaklab_prefence prefence = leaklab_prefence(argv);
  uint64_t prefetched = 0;
  leaklab_pin(leaklab_allowed_core(0));
  memset(pages, 1, sizeof pages);
  for (size_t trial = 0; trial < TRIALS; trial++) {
    const uint8_t *page = pages[trial], *next = page + (size_t)(STEPS + 1) * STRIDE;
    leaklab_flag(prefence, 1);
    for (size_t i = 0; i < STEPS; i++) step(page + i * STRIDE);
    leaklab_flag(prefence, 0);
    leaklab_flush(next);
    step(next - STRIDE);
    leaklab_wait(ARRIVAL);
    const uint64_t time = leaklab_timed_load(next), hit = leaklab_timed_load(next);
    leaklab_flush(next);
    prefetched += 2 * time < hit + leaklab_timed_load(next);
  }
  leaklab_report("trials", TRIALS);
  leaklab_report("trials_with_a_prefetch", prefetched);
  return 0;
}
