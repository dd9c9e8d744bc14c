// resctrl zeroes whatever it maps, and does not let a mapping be moved. So for a moment the page is
// blank, and it may be the caller's stack or the C library's code. The swap therefore runs on a
// stack of its own while the caller is suspended, from a page of its own, and calls nothing.
#define _GNU_SOURCE
#include "swap.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#if defined(__x86_64__)

enum { STACK = 4 * PAGE, READ_WRITE = PROT_READ | PROT_WRITE };

struct request {
  struct page page;
  int device;
};

#define INLINE static inline __attribute__((always_inline))

INLINE long call(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

INLINE void copy(volatile uint64_t *to, const volatile uint64_t *from, uint64_t keep) {
  for (int i = 0; i < PAGE / 8; i++) to[i] = from[i] & keep;
}

__attribute__((aligned(PAGE), section(".text.catalyst"), no_stack_protector)) static int
swap_alone(void *given) {
  const struct request request = *(struct request *)given;
  const long address = (long)request.page.address;
  uint64_t *contents = (uint64_t *)address, saved[PAGE / 8];
  long result = -1;
  copy(saved, contents, UINT64_MAX);
  if (request.device >= 0)
    result = call(SYS_mmap, address, PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, request.device,
                  request.page.index * PAGE);
  else if (call(SYS_mprotect, address, PAGE, READ_WRITE, 0, 0, 0) == 0)
    copy(contents, saved, 0);
  if (result < 0) // A fixed mapping that fails may already have removed the old one.
    call(SYS_mmap, address, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  copy(contents, saved, UINT64_MAX);
  copy(saved, contents, 0);
  call(SYS_mprotect, address, PAGE, request.page.protection, 0, 0, 0);
  return request.device >= 0 && result < 0 ? (int)-result : 0;
}

bool catalyst_runs_from(uintptr_t address) { return address == (uintptr_t)swap_alone; }

int catalyst_swap(struct page page, int device) {
  char *stack = mmap(NULL, STACK, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (stack == MAP_FAILED) return -ENOMEM;
  struct request request = {page, device};
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t helper = clone(swap_alone, stack + STACK, CLONE_VM | CLONE_VFORK, &request);
  int status = 0, result = -EAGAIN;
  if (helper > 0 && waitpid(helper, &status, __WALL) == helper)
    result = WIFEXITED(status) ? -WEXITSTATUS(status) : -EFAULT;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  munmap(stack, STACK);
  return result;
}

#else // Only x86 has pseudo-locking.

int catalyst_swap(struct page page, int device) { return (void)page, (void)device, -ENODEV; }
bool catalyst_runs_from(uintptr_t address) { return (void)address, false; }

#endif
