// Allocates the pages of a device: the pseudo-locked region that `catalyst-run` has made, or else
// the secure pages of a Xen guest. A page belongs to whoever holds the lock on its byte of the
// device, so the kernel frees a dead process's pages.
#define _GNU_SOURCE
#include <catalyst.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "swap.h"

enum { MOST_PAGES = 1024 }; // resctrl's largest region is 4 MiB.

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct page held[MOST_PAGES];
static long count, pool_pages, quota;
static int device = -1;

static long capped(long pages) { return pages < MOST_PAGES ? pages : MOST_PAGES; }

static long number_in(const char *variable) {
  const char *text = getenv(variable);
  return capped(text != NULL ? strtol(text, NULL, 10) : 0);
}

// A mapping of the pool is shared, so a child would have the parent's very pages.
static void before_fork(void) {
  pthread_mutex_lock(&lock);
  for (long i = 0; i < count; i++)
    if (catalyst_swap(held[i], -1) != 0) abort();
}

static void in_parent(void) {
  for (long i = 0; i < count; i++)
    if (catalyst_swap(held[i], device) != 0) abort();
  pthread_mutex_unlock(&lock);
}

static void in_child(void) {
  if (device >= 0) close(device);
  device = -1;
  count = 0;
  pthread_mutex_unlock(&lock);
}

static int open_pool(void) {
  static bool watches_forks;
  const char *path = getenv("CATALYST_DEVICE");
  if (device < 0) device = open(path != NULL ? path : "/dev/catalyst", O_RDWR | O_CLOEXEC);
  if (device < 0) return errno == EACCES ? -EPERM : -ENODEV;
  pool_pages =
      path != NULL ? number_in("CATALYST_PAGES") : capped(lseek(device, 0, SEEK_END) / PAGE);
  quota = path != NULL ? number_in("CATALYST_QUOTA") : pool_pages;
  if (!watches_forks && pthread_atfork(before_fork, in_parent, in_child) != 0) return -ENOMEM;
  watches_forks = true;
  return 0;
}

static bool set_lock(long index, short type) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = index, .l_len = 1};
  return fcntl(device, F_OFD_SETLK, &range) == 0;
}

static long claim_page(void) {
  for (long index = 0; index < pool_pages; index++) {
    bool is_ours = false;
    for (long i = 0; i < count; i++) is_ours |= held[i].index == index;
    if (!is_ours && set_lock(index, F_WRLCK)) return index;
  }
  return -ENOMEM;
}

static struct page *find(uintptr_t address) {
  for (long i = 0; i < count; i++)
    if (held[i].address == address) return &held[i];
  return NULL;
}

// Or a negative errno.
static int protection_of(uintptr_t address) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (maps == NULL) return -EFAULT;
  int result = -EFAULT;
  char rights[5];
  for (unsigned long start, end; fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, rights) == 3;) {
    if (address < start || address >= end || rights[0] != 'r') continue;
    result = PROT_READ | (rights[1] == 'w' ? PROT_WRITE : 0) | (rights[2] == 'x' ? PROT_EXEC : 0);
    if (rights[3] == 's' || catalyst_runs_from(address)) result = -EINVAL;
    break;
  }
  fclose(maps);
  return result;
}

// A trial mapping elsewhere meets the kernel's checks before the caller's page is touched.
static int add_page(uintptr_t address) {
  const struct page page = {address, protection_of(address), claim_page()};
  if (page.index < 0) return (int)page.index;
  void *trial = mmap(NULL, PAGE, page.protection, MAP_SHARED, device, page.index * PAGE);
  const int result = trial == MAP_FAILED ? -errno : catalyst_swap(page, device);
  if (trial != MAP_FAILED) munmap(trial, PAGE);
  if (result == 0)
    held[count++] = page;
  else
    set_lock(page.index, F_UNLCK);
  return result;
}

static int remove_page(struct page *page) {
  const int result = catalyst_swap(*page, -1);
  if (result != 0) return result;
  set_lock(page->index, F_UNLCK);
  *page = held[--count];
  return 0;
}

static int map_range(uintptr_t start, uintptr_t end) {
  int result = open_pool();
  for (uintptr_t at = start; result >= 0 && at != end; at += PAGE) {
    result = find(at) != NULL ? -EEXIST : protection_of(at);
    if (result >= 0 && count + (long)((at - start) / PAGE) >= quota) result = -EDQUOT;
  }
  const long before = count;
  for (uintptr_t at = start; result >= 0 && at != end; at += PAGE) result = add_page(at);
  while (result < 0 && count > before && remove_page(&held[count - 1]) == 0) continue;
  return result;
}

static int unmap_range(uintptr_t start, uintptr_t end) {
  for (uintptr_t at = start; at != end; at += PAGE)
    if (find(at) == NULL) return -ENOENT;
  int result = 0;
  for (uintptr_t at = start; result == 0 && at != end; at += PAGE) result = remove_page(find(at));
  return result;
}

static int locked(int (*change)(uintptr_t, uintptr_t), uintptr_t start, size_t size) {
  if (size == 0 || (start | size) % PAGE != 0 || start + size < start) return -EINVAL;
  pthread_mutex_lock(&lock);
  const int result = change(start, start + size);
  pthread_mutex_unlock(&lock);
  return result;
}

int map_sp(void *start, size_t size) { return locked(map_range, (uintptr_t)start, size); }
int unmap_sp(void *start, size_t size) { return locked(unmap_range, (uintptr_t)start, size); }
