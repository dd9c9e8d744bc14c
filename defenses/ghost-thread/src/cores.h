// Chooses where a noise thread runs. Pure functions of the masks that they are given.
#ifndef GT_CORES_H
#define GT_CORES_H

#include <sched.h>

#include "ghost_thread.h"

typedef struct gt_cores {
  cpu_set_t caller;   // where the calling thread may run
  cpu_set_t process;  // where the main thread may run
  cpu_set_t realtime; // held by this process's real-time ghosts
  cpu_set_t pinned;   // held by any of its ghosts
  int current;        // where the calling thread runs now
} gt_cores;

typedef struct gt_placement {
  int core; // or GT_ANY_CORE
  cpu_set_t mask;
} gt_placement;

int gt_place(const gt_cores *cores, const GT_options *options, gt_placement *placement);

#endif
