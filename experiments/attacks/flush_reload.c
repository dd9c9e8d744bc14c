/* Flush+Reload (Yarom and Falkner, 2014): a line that the victim used loads quickly. */
#include "shared_table.h"

LEAKLAB_INLINE uint64_t measure(const uint8_t *line) { return leaklab_timed_load(line); }
