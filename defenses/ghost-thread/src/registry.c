// The public calls: ids, holds, locking and fork.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <limits.h>
#include <unistd.h>

#include "noise.h"

typedef struct ghost {
  // Under `lock`, which is taken before `registry_lock`.
  gt_noise noise;
  pthread_mutex_t lock;
  uint64_t holds;
  bool has_thread; // false in the child of a fork, until GT_unpause
  _Atomic int id;  // 0 until GT_add has succeeded
  // Under `registry_lock`.
  bool taken;
  int core;
  const void *base;
  size_t size;
  GT_options options;
} ghost;

static ghost ghosts[GT_MAX_THREADS];
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool ready;
static int last_serial;

static void lock_registry(void) { pthread_mutex_lock(&registry_lock); }
static void unlock_registry(void) { pthread_mutex_unlock(&registry_lock); }

// Only the forking thread lives on, so a ghost's lock may be held by a thread that is gone.
static void forget_threads(void) {
  for (ghost *each = ghosts; each < ghosts + GT_MAX_THREADS; each++) {
    pthread_mutex_init(&each->lock, NULL);
    gt_loader_release(&each->noise.loader);
    each->holds = 0;
    each->has_thread = false;
    each->taken = each->id != 0;
    each->core = GT_ANY_CORE;
  }
  unlock_registry();
}

static void initialize(void) {
  for (int slot = 0; slot < GT_MAX_THREADS; slot++) pthread_mutex_init(&ghosts[slot].lock, NULL);
  ready = pthread_atfork(lock_registry, unlock_registry, forget_threads) == 0;
}

static int claim_core(ghost *self, gt_placement *placement) {
  gt_cores cores = {.current = sched_getcpu()};
  if (sched_getaffinity(0, sizeof cores.caller, &cores.caller) != 0) return GT_ERROR_CORE;
  if (sched_getaffinity(getpid(), sizeof cores.process, &cores.process) != 0)
    cores.process = cores.caller;

  lock_registry();
  for (const ghost *other = ghosts; other < ghosts + GT_MAX_THREADS; other++) {
    if (!other->taken || other->core == GT_ANY_CORE) continue;
    CPU_SET(other->core, &cores.pinned);
    if (other->options.realtime) CPU_SET(other->core, &cores.realtime);
  }
  const int error = gt_place(&cores, &self->options, placement);
  if (error == GT_OK) self->core = placement->core;
  unlock_registry();
  return error;
}

static int start_thread(ghost *self) {
  if (!gt_readable(self->base, self->size)) return GT_ERROR_REGION;
  gt_placement placement;
  int error = claim_core(self, &placement);
  if (error == GT_OK)
    error = gt_noise_start(&self->noise, self->base, self->size, &self->options, &placement);
  self->has_thread = error == GT_OK;
  if (error != GT_OK) {
    lock_registry();
    self->core = GT_ANY_CORE;
    unlock_registry();
  }
  return error;
}

// An id names a slot and a serial number, so that a stale id misses the slot's next owner.
static int take_slot(const void *base, size_t size, const GT_options *options) {
  int id = GT_ERROR_RESOURCES;
  lock_registry();
  for (int slot = 0; slot < GT_MAX_THREADS && id < 0; slot++) {
    ghost *self = &ghosts[slot];
    if (self->taken) continue;
    self->taken = true;
    self->core = GT_ANY_CORE;
    self->base = base;
    self->size = size;
    self->options = *options;
    last_serial = last_serial % (INT_MAX / GT_MAX_THREADS) + 1;
    id = last_serial * GT_MAX_THREADS + slot;
  }
  unlock_registry();
  return id;
}

static void free_slot(ghost *self) {
  lock_registry();
  self->id = 0;
  self->taken = false;
  unlock_registry();
}

// Returns the ghost with its lock held, or null.
static ghost *lock_ghost(int id) {
  if (id <= 0) return NULL;
  ghost *self = &ghosts[id % GT_MAX_THREADS];
  if (self->id != id) return NULL;
  pthread_mutex_lock(&self->lock);
  if (self->id == id) return self;
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

static int unlock_ghost(ghost *self, int result) {
  pthread_mutex_unlock(&self->lock);
  return result;
}

static bool valid(const GT_options *options) {
  if (options->realtime && options->realtime_limit_ms == 0) return false;
  if (options->pacing == GT_PACING_BURST) return options->burst_loads > 0;
  return options->pacing == GT_PACING_EVEN;
}

GT_options GT_default_options(void) {
  return (GT_options){.pacing = GT_PACING_EVEN,
                      .burst_loads = 1000000,
                      .source = GT_SOURCE_TABLE,
                      .core = GT_ANY_CORE,
                      .realtime_limit_ms = 10000};
}

int GT_add(const void *base, uint32_t count, uint32_t element_size, bool priority, uint32_t freq) {
  const uint64_t size = (uint64_t)count * element_size;
  if (size > GT_MAX_REGION_BYTES) return GT_ERROR_REGION;
  GT_options options = GT_default_options();
  options.realtime = priority;
  options.rate = freq;
  return GT_add_with(base, (size_t)size, &options);
}

int GT_add_with(const void *base, size_t size, const GT_options *options) {
  const GT_options chosen = options != NULL ? *options : GT_default_options();
  if (base == NULL || size == 0 || size > GT_MAX_REGION_BYTES) return GT_ERROR_REGION;
  if ((uintptr_t)base > UINTPTR_MAX - size) return GT_ERROR_REGION;
  if (!valid(&chosen)) return GT_ERROR_ARGUMENT;
  pthread_once(&once, initialize);
  if (!ready) return GT_ERROR_RESOURCES;

  const int id = take_slot(base, size, &chosen);
  if (id < 0) return id;
  ghost *self = &ghosts[id % GT_MAX_THREADS];
  pthread_mutex_lock(&self->lock);
  const int error = start_thread(self);
  if (error != GT_OK) {
    free_slot(self);
    return unlock_ghost(self, error);
  }
  self->holds = 1;
  self->id = id;
  return unlock_ghost(self, id);
}

int GT_pause(int id) {
  ghost *self = lock_ghost(id);
  if (self == NULL) return GT_ERROR_ID;
  if (self->holds == 1) gt_noise_pause(&self->noise);
  if (self->holds > 0) self->holds--;
  return unlock_ghost(self, GT_OK);
}

int GT_unpause(int id) {
  ghost *self = lock_ghost(id);
  if (self == NULL) return GT_ERROR_ID;
  if (!self->has_thread) {
    const int error = start_thread(self);
    if (error != GT_OK) return unlock_ghost(self, error);
  } else if (self->holds == 0) {
    gt_noise_resume(&self->noise);
  }
  self->holds++;
  return unlock_ghost(self, GT_OK);
}

int GT_stop(int id) {
  ghost *self = lock_ghost(id);
  if (self == NULL) return GT_ERROR_ID;
  if (self->has_thread) gt_noise_stop(&self->noise);
  self->has_thread = false;
  free_slot(self);
  return unlock_ghost(self, GT_OK);
}

int GT_read_counters(int id, GT_counters *counters) {
  if (counters == NULL) return GT_ERROR_ARGUMENT;
  ghost *self = lock_ghost(id);
  if (self == NULL) return GT_ERROR_ID;
  *counters = (GT_counters){.core = GT_ANY_CORE};
  if (self->has_thread) gt_noise_read(&self->noise, counters);
  return unlock_ghost(self, GT_OK);
}
