// What a guest does on dom0's orders.
#include <catalyst.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

#include <public/grant_table.h>
#include <public/memory.h>

#define RULE(condition)                                                                            \
  if (!(condition)) return __LINE__
#define PAGE_OF(address) ((void *)((uintptr_t)(address) & -(uintptr_t)PAGE))

enum { MOST_PAGES = 257, POLL_MICROSECONDS = 50000 };

static unsigned char data[MOST_PAGES][PAGE] __attribute__((aligned(PAGE)));

static long or_errno(long result) { return result < 0 ? -errno : result; }

static long load_module(const char *path) {
  const int file = open(path, O_RDONLY);
  const long result = or_errno(file < 0 ? file : syscall(SYS_finit_module, file, "", 0));
  if (file >= 0) close(file);
  return result;
}

long flush_cache(void) {
  const long result = load_module("/wbinvd.ko");
  return result == -ECANCELED ? 0 : result;
}

static long count_pages(void) {
  const int device = open("/dev/catalyst", O_RDWR);
  if (device < 0) return -errno;
  const long size = lseek(device, 0, SEEK_END);
  close(device);
  return size / PAGE;
}

// Through a file of its own, so as a stranger to whoever has the page. -1 if it cannot.
static long nonzero_in_page(long index) {
  const int device = open("/dev/catalyst", O_RDWR);
  if (device < 0) return -1;
  const char *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, device, index * PAGE);
  close(device);
  if (page == MAP_FAILED) return -1;
  long count = 0;
  for (int at = 0; at < PAGE; at++) count += page[at] != 0;
  munmap((void *)page, PAGE);
  return count;
}

static long count_nonzero(void) {
  long total = 0;
  const long pages = count_pages();
  for (long index = 0; index < pages; index++) {
    const long count = nonzero_in_page(index);
    if (count < 0) return -EBUSY;
    total += count;
  }
  return pages < 0 ? pages : total;
}

static long fill(long pages, int byte) {
  const int result = map_sp(data, pages * PAGE);
  if (result == 0) memset(data, byte, pages * PAGE);
  return result;
}

static long count_filled(long pages, int byte) {
  long count = 0;
  for (long i = 0; i < pages; i++)
    count += data[i][0] == byte && memcmp(data[i], data[i] + 1, PAGE - 1) == 0;
  return count;
}

static bool is_secure(const void *address) {
  FILE *maps = fopen("/proc/self/maps", "r");
  bool found = false;
  char line[256];
  while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
    void *start = NULL;
    found |= sscanf(line, "%p", &start) == 1 && start == PAGE_OF(address) &&
             strstr(line, "/dev/catalyst") != NULL;
  }
  if (maps != NULL) fclose(maps);
  return found;
}

__attribute__((noinline)) static unsigned long digest(long pages) {
  unsigned long sum = 0;
  for (long i = 0; i < pages * PAGE; i++) sum = sum * 31 + ((volatile unsigned char *)data)[i];
  return sum;
}

static long try_library(long quota) {
  for (long i = 0; i < (quota + 1) * PAGE; i++) ((unsigned char *)data)[i] = i * i / 7;
  const unsigned long before = digest(quota + 1);
  RULE(map_sp(data, (quota + 1) * PAGE) == -EDQUOT && !is_secure(data));
  RULE(map_sp(data, quota * PAGE) == 0 && is_secure(data[quota - 1]));
  RULE(map_sp(data[quota], PAGE) == -EDQUOT && digest(quota + 1) == before);
  RULE(unmap_sp(data, quota * PAGE) == 0 && !is_secure(data) && digest(quota + 1) == before);

  volatile int on_stack = 7;
  void *code = PAGE_OF(digest), *stack = PAGE_OF(&on_stack);
  RULE(map_sp(code, PAGE) == 0 && map_sp(stack, PAGE) == 0 && map_sp(data, PAGE) == 0);
  RULE(is_secure(code) && is_secure(stack) && digest(quota + 1) == before && on_stack++ == 7);
  data[0][9]++;
  const unsigned long changed = digest(quota + 1);
  RULE(unmap_sp(code, PAGE) == 0 && unmap_sp(stack, PAGE) == 0 && unmap_sp(data, PAGE) == 0);
  RULE(changed != before && digest(quota + 1) == changed && on_stack == 8);
  RULE(count_nonzero() == 0);
  return 0;
}

static long try_processes(long quota) {
  const pid_t child = fork();
  if (child == 0) _exit(fill(quota, 0x77) != 0 || raise(SIGSTOP));
  int status = 0;
  RULE(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
  RULE(map_sp(data, PAGE) == -ENOMEM && nonzero_in_page(0) == -1);
  RULE(syscall(SYS_delete_module, "catalyst", O_NONBLOCK) != 0);
  RULE(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
  RULE(count_nonzero() == 0);
  return 0;
}

static long run_victim(void) {
  int status = -1;
  if (fork() == 0) _exit(execl("/victim", "victim", NULL));
  wait(&status);
  return status;
}

static long write_msr(long number, long value) {
  const int device = open("/dev/cpu/0/msr", O_WRONLY);
  const long result = or_errno(device < 0 ? device : pwrite(device, &value, sizeof value, number));
  if (device >= 0) close(device);
  return result < 0 ? result : 0;
}

static long grant_copy(long frame) {
  struct gnttab_copy copy = {.source = {.u.gmfn = frame, .domid = DOMID_SELF},
                             .dest = {.u.gmfn = MAILBOX_FRAME, DOMID_SELF, PAGE / 2},
                             .len = LINE};
  const long result = hypercall(__HYPERVISOR_grant_table_op, GNTTABOP_copy, (uintptr_t)&copy, 1);
  return result != 0 ? result : copy.status;
}

static long move_frame(long from, long to) {
  struct xen_add_to_physmap move = {DOMID_SELF, .space = XENMAPSPACE_gmfn, .idx = from, .gpfn = to};
  return hypercall(__HYPERVISOR_memory_op, XENMEM_add_to_physmap, (uintptr_t)&move, 0);
}

static long compute(long last) {
  volatile long sum = 0;
  for (long i = 1; i <= last; i++) sum += i;
  return sum;
}

static long obey(enum order order, long a, long b, long c) {
  switch (order) {
  case COMPUTE: return compute(a);
  case CATALYST_OP: return catalyst_op(a, b, c);
  case LOAD_MODULE: return load_module("/catalyst.ko");
  case UNLOAD_MODULE: return or_errno(syscall(SYS_delete_module, "catalyst", O_NONBLOCK));
  case COUNT_PAGES: return count_pages();
  case COUNT_NONZERO: return count_nonzero();
  case FILL: return fill(a, (int)b);
  case COUNT_FILLED: return count_filled(a, (int)b);
  case EMPTY: return unmap_sp(data, a * PAGE);
  case TRY_LIBRARY: return try_library(a);
  case TRY_PROCESSES: return try_processes(a);
  case RUN_VICTIM: return run_victim();
  case FLUSH_CACHE: return flush_cache();
  case WRITE_MSR: return write_msr(a, b);
  case GRANT_COPY: return grant_copy(a);
  case MOVE_FRAME: return move_frame(a, b);
  default: return -ENOSYS;
  }
}

void serve(void) {
  const int memory = open("/dev/mem", O_RDWR);
  if (memory < 0) _exit(1);
  struct mailbox *mailbox =
      mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, memory, (off_t)MAILBOX_FRAME * PAGE);
  for (;;) {
    while (mailbox->order == NO_ORDER) usleep(POLL_MICROSECONDS);
    mailbox->answer = obey(mailbox->order, mailbox->a, mailbox->b, mailbox->c);
    mailbox->order = NO_ORDER;
  }
}
