/* Linked into a victim, this starts Ghost Thread over the victim's table for as long as it runs. */
#include <ghost_thread.h>

#include "leaklab_victim_layout.h"

enum priority { NORMAL, REAL_TIME };

void leaklab_protect(const struct leaklab_victim *victim, char **argv) {
  if (leaklab_option(argv, "ghost_threads", 0) == 0 || victim->table_bytes == 0) return;
  const uint64_t offset = leaklab_option(argv, "ghost_offset", 0);
  uint64_t size = leaklab_option(argv, "ghost_size", 0);
  if (offset >= victim->table_bytes || size > victim->table_bytes - offset)
    leaklab_fail("ghost-thread: the region lies outside the victim's table");
  if (size == 0) size = victim->table_bytes - offset;
  size += leaklab_option(argv, "ghost_padding", 0);

  GT_options options = GT_default_options();
  options.rate = leaklab_option(argv, "ghost_rate", 0);
  options.pacing = (GT_pacing)leaklab_option(argv, "ghost_pacing", GT_PACING_EVEN);
  options.source = (GT_source)leaklab_option(argv, "ghost_source", GT_SOURCE_TABLE);
  const uint64_t priority = leaklab_option(argv, "ghost_priority", NORMAL);
  /* The victim has the first core, and an attacker who does not share it has the second. */
  const uint64_t first_free = leaklab_option(argv, "shares_core", 1) ? 1 : 2;

  for (uint64_t thread = 0; thread < leaklab_option(argv, "ghost_threads", 0); thread++) {
    const int core = leaklab_allowed_core(first_free + thread);
    options.core = core >= 0 ? core : GT_ANY_CORE;
    options.realtime = priority == REAL_TIME;
    const int id = GT_add_with((const uint8_t *)victim->table + offset, size, &options);
    if (id < 0) {
      fprintf(stderr, "ghost-thread: %s\n", GT_strerror(id));
      exit(1);
    }
  }
}
