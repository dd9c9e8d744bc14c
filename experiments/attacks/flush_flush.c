/* Flush+Flush (Gruss, Maurice, Wagner and Mangard, 2016): a flush takes another time when the line
 * is cached. The attacker never loads the victim's lines. */
#include "shared_table.h"

LEAKLAB_INLINE uint64_t measure(const uint8_t *line) {
  const uint64_t start = leaklab_timer();
  leaklab_flush(line);
  return leaklab_timer() - start;
}
