// Ghost Thread: hide which cache lines of a table a program reads, by reading random lines of the
// same table from another core.
//
// Every function may be called from any thread, but not from a signal handler. In the child of a
// fork every ghost is paused, and GT_unpause gives it a new thread.
#ifndef GHOST_THREAD_H
#define GHOST_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GT_API __attribute__((visibility("default")))

#define GT_ANY_CORE (-1)
#define GT_MAX_THREADS 64
#define GT_MAX_REGION_BYTES ((size_t)64 << 20)

typedef enum GT_error {
  GT_OK = 0,
  GT_ERROR_ARGUMENT = -1,    // an option is out of range
  GT_ERROR_REGION = -2,      // null, empty, too large or unreadable
  GT_ERROR_ID = -3,          // never added, or already stopped
  GT_ERROR_PRIORITY = -4,    // the system refused real-time scheduling
  GT_ERROR_LAST_CORE = -5,   // real time would leave no core free
  GT_ERROR_CORE = -6,        // the core does not exist, is forbidden or is taken
  GT_ERROR_UNSUPPORTED = -7, // this CPU lacks the source of randomness
  GT_ERROR_RESOURCES = -8,   // no slot, thread, memory or entropy left
} GT_error;

typedef enum GT_source {
  GT_SOURCE_TABLE,  // every line equally often, shuffled once by the system's generator
  GT_SOURCE_PCG,    // PCG32
  GT_SOURCE_RAND,   // the C library's rand_r
  GT_SOURCE_RDRAND, // x86-64 only
} GT_source;

typedef enum GT_pacing {
  GT_PACING_EVEN,  // loads are spread over time; the core stays busy between them
  GT_PACING_BURST, // the paper's: burst_loads at full speed, then sleep
} GT_pacing;

// Start from GT_default_options(): a zeroed struct would pin the thread to core 0.
typedef struct GT_options {
  uint64_t rate;              // loads per second; 0, the default, is as fast as possible
  GT_pacing pacing;           // how a rate is kept; GT_PACING_EVEN
  uint32_t burst_loads;       // length of a burst; 1,000,000
  GT_source source;           // GT_SOURCE_TABLE
  int core;                   // the core to pin the thread to; GT_ANY_CORE
  bool realtime;              // false
  uint32_t realtime_limit_ms; // after so long without a pause, drop to normal priority; 10,000
} GT_options;

// Totals over the time a ghost was unpaused. The victim is the thread that added or last woke it.
typedef struct GT_counters {
  uint64_t loads;
  uint64_t active_ns;  // wall time
  uint64_t running_ns; // the noise thread's CPU time
  uint64_t victim_ns;  // the victim's CPU time
  uint64_t beside_ns;  // time in which both certainly ran at once
  uint32_t demotions;  // how often realtime_limit_ms ran out
  int core;            // the core it is pinned to, or GT_ANY_CORE
  bool realtime;       // whether it has real-time priority now
} GT_counters;

// Starts noise over `count` elements at `base`, which must stay mapped until GT_stop. `priority`
// asks for real time; `freq` is loads per second, 0 for as many as possible.
// Returns a positive id once noise is flowing, or a GT_error with nothing left running.
GT_API int GT_add(const void *base, uint32_t count, uint32_t element_size, bool priority,
                  uint32_t freq);

// GT_add for a region of `size` bytes, with every setting. Null options mean the defaults.
GT_API int GT_add_with(const void *base, size_t size, const GT_options *options);
GT_API GT_options GT_default_options(void);

// GT_add and GT_unpause each take a hold on the noise, and GT_pause gives one back. The thread
// sleeps when none is left, so one thread's pause never uncovers another thread's secret.
// GT_unpause returns once noise is flowing; GT_pause does not wait for the thread to fall asleep.
GT_API int GT_pause(int id);
GT_API int GT_unpause(int id);

// Ends the thread, whatever holds remain. On return the region is no longer read.
GT_API int GT_stop(int id);

// Exact for a paused ghost. While it runs, the CPU times lag by up to a millisecond.
GT_API int GT_read_counters(int id, GT_counters *counters);

// Mean number of loads in an attack window of `window_ns`: the paper's delta.
GT_API double GT_loads_per_window(const GT_counters *counters, double window_ns);

// Share of the victim's CPU time, from 0 to 1, in which the noise thread ran beside it.
GT_API double GT_overlap(const GT_counters *counters);

// The cause of an error, and its remedy.
GT_API const char *GT_strerror(int error);

#ifdef __cplusplus
}
#endif

#endif
