#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "cores.h"

static cpu_set_t without(const cpu_set_t *set, const cpu_set_t *removed) {
  cpu_set_t common, rest;
  CPU_AND(&common, set, removed);
  CPU_XOR(&rest, set, &common);
  return rest;
}

static int lowest(const cpu_set_t *set) {
  int core = 0;
  while (core < CPU_SETSIZE && !CPU_ISSET(core, set)) core++;
  return core;
}

// Processes cannot see each other's ghosts. They leave a core free together because each of them
// spares the lowest core that it may use.
static int check_realtime(const gt_cores *cores, const cpu_set_t *allowed, int core) {
  if (core <= lowest(allowed)) return GT_ERROR_LAST_CORE;
  if (CPU_ISSET(core, &cores->pinned)) return GT_ERROR_CORE;
  cpu_set_t left_to_caller = without(&cores->caller, &cores->realtime);
  CPU_CLR(core, &left_to_caller);
  return CPU_COUNT(&left_to_caller) > 0 ? GT_OK : GT_ERROR_LAST_CORE;
}

// The highest core that may be taken, and the caller's present one only if there is no other.
static int pick_realtime(const gt_cores *cores, const cpu_set_t *allowed) {
  int picked = GT_ANY_CORE;
  for (int core = 0; core < CPU_SETSIZE; core++) {
    if (!CPU_ISSET(core, allowed) || check_realtime(cores, allowed, core) != GT_OK) continue;
    if (picked == GT_ANY_CORE || core != cores->current) picked = core;
  }
  return picked;
}

int gt_place(const gt_cores *cores, const GT_options *options, gt_placement *placement) {
  cpu_set_t allowed;
  CPU_OR(&allowed, &cores->caller, &cores->process);
  int core = options->core;

  if (core == GT_ANY_CORE && !options->realtime) {
    // A thread that inherited a pinned caller's mask would only take turns with it.
    const cpu_set_t others = without(&allowed, &cores->caller);
    const bool step_aside = CPU_COUNT(&cores->caller) == 1 && CPU_COUNT(&others) > 0;
    *placement = (gt_placement){.core = GT_ANY_CORE, .mask = step_aside ? others : allowed};
    return GT_OK;
  }

  if (core == GT_ANY_CORE) {
    core = pick_realtime(cores, &allowed);
    if (core == GT_ANY_CORE) return GT_ERROR_LAST_CORE;
  } else if (core < 0 || core >= CPU_SETSIZE || CPU_ISSET(core, &cores->realtime)) {
    return GT_ERROR_CORE;
  } else if (options->realtime) {
    const int error = check_realtime(cores, &allowed, core);
    if (error != GT_OK) return error;
  }
  placement->core = core;
  CPU_ZERO(&placement->mask);
  CPU_SET(core, &placement->mask);
  return GT_OK;
}
