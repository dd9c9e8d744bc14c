// One noise thread. Its callers take turns: registry.c holds a lock around each call.
#ifndef GT_NOISE_H
#define GT_NOISE_H

#include <pthread.h>

#include "cores.h"
#include "loader.h"
#include "mailbox.h"
#include "meter.h"

typedef struct gt_noise {
  GT_options options;
  gt_placement placement;
  pthread_t thread;
  int startup_error;
  _Atomic clockid_t victim;
  _Atomic bool realtime;
  _Atomic uint32_t demotions;
  // On lines of their own: the controller polls the mailbox while the thread writes the rest.
  _Alignas(64) gt_mailbox mailbox;
  _Alignas(64) gt_loader loader;
  gt_meter meter;
  uint64_t realtime_ends_ns; // 0 while paused
} gt_noise;

// Returns GT_OK once noise is flowing, or an error with nothing left running.
int gt_noise_start(gt_noise *noise, const void *base, size_t size, const GT_options *options,
                   const gt_placement *placement);
void gt_noise_pause(gt_noise *noise);
void gt_noise_resume(gt_noise *noise);
void gt_noise_stop(gt_noise *noise);
void gt_noise_read(gt_noise *noise, GT_counters *counters);

// The thread's main function, in thread.c.
void *gt_noise_main(void *noise);

#endif
