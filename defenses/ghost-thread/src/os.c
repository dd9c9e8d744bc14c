#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "os.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

// Spelled out because musl toolchains often come without the kernel's headers.
enum { WAIT_PRIVATE = 128, WAKE_PRIVATE = 129 };
enum { SMALLEST_PAGE = 4096 };

uint64_t gt_clock_ns(clockid_t clock) {
  struct timespec now;
  if (clock_gettime(clock, &now) != 0) return 0;
  return (uint64_t)now.tv_sec * GT_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void gt_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns) {
  const struct timespec timeout = {.tv_sec = (time_t)(timeout_ns / GT_NS_PER_SECOND),
                                   .tv_nsec = (long)(timeout_ns % GT_NS_PER_SECOND)};
  syscall(SYS_futex, word, WAIT_PRIVATE, value, timeout_ns == GT_FOREVER ? NULL : &timeout);
}

void gt_wake(_Atomic uint32_t *word) { syscall(SYS_futex, word, WAKE_PRIVATE, INT32_MAX); }

// A futex wait makes the kernel read one word, and answers EFAULT where a load would crash.
bool gt_readable(const void *base, size_t size) {
  const struct timespec no_time = {0};
  const uint32_t unlikely_value = 0x9d2c5681;
  const uintptr_t last = (uintptr_t)base + size - 1;
  for (uintptr_t page = (uintptr_t)base / SMALLEST_PAGE; page <= last / SMALLEST_PAGE; page++) {
    const uintptr_t start = page * SMALLEST_PAGE;
    const uintptr_t word = (start < (uintptr_t)base ? (uintptr_t)base : start) & ~(uintptr_t)3;
    if (syscall(SYS_futex, word, WAIT_PRIVATE, unlikely_value, &no_time) != 0 && errno == EFAULT)
      return false;
  }
  return true;
}

bool gt_entropy(void *buffer, size_t size) {
  for (size_t filled = 0; filled < size;) {
    const ssize_t got = getrandom((char *)buffer + filled, size - filled, 0);
    if (got < 0 && errno != EINTR) return false;
    if (got > 0) filled += (size_t)got;
  }
  return true;
}

// The lowest real-time priority already beats every normal task, and lets interrupt threads in.
// Round robin lets ghosts of two processes share a core, where FIFO would starve the second.
bool gt_set_realtime(bool realtime) {
  const struct sched_param parameters = {.sched_priority = realtime ? 1 : 0};
  return pthread_setschedparam(pthread_self(), realtime ? SCHED_RR : SCHED_OTHER, &parameters) == 0;
}
