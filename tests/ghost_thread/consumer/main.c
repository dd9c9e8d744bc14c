#include <ghost_thread.h>

static const unsigned sbox[256] = {1};

int main(void) {
  const int id = GT_add(sbox, 256, sizeof *sbox, false, 0);
  GT_counters counters;
  if (GT_read_counters(id, &counters) != GT_OK || counters.loads == 0) return 1;
  return GT_stop(id);
}
