/* Times the switch to the victim and back. The attacker first makes the cache dirty, so a flush
 * takes less time for each line of its own that the victim has displaced. A record is one 32-bit
 * time. */
#include "l1.h"

int main(int argc, char **argv) {
  (void)argc;
  const struct cache cache = map_cache(argv);
  const struct leaklab_client client = leaklab_connect(argv);
  calibrate_loads(cache);
  for (uint64_t sample = 0; sample < client.samples; sample++) {
    leaklab_next_input(client);
    for (size_t at = 0; at < cache.ways * cache.stride; at += LEAKLAB_LINE)
      ((volatile uint8_t *)cache.buffer)[at] = 1;
    const uint64_t start = leaklab_timer();
    leaklab_call_victim(client);
    const uint32_t time = (uint32_t)(leaklab_timer() - start);
    leaklab_emit(&time, sizeof time);
  }
  calibrate_loads(cache);
  free(cache.buffer);
  return 0;
}
