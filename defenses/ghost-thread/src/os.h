// The few Linux services that the library needs. None of them needs /proc or /sys.
#ifndef GT_OS_H
#define GT_OS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define GT_NS_PER_SECOND UINT64_C(1000000000)
#define GT_NS_PER_MS UINT64_C(1000000)
#define GT_FOREVER UINT64_MAX

// Nanoseconds on a clock; 0 if it cannot be read, as when its thread has ended.
uint64_t gt_clock_ns(clockid_t clock);

// Sleeps while `word` holds `value`, for at most `timeout_ns`. May return early.
void gt_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns);
void gt_wake(_Atomic uint32_t *word);

bool gt_readable(const void *base, size_t size);
bool gt_entropy(void *buffer, size_t size);

// Sets the calling thread's scheduling class.
bool gt_set_realtime(bool realtime);

#endif
