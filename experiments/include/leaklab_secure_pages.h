/* A victim's side of CATalyst: which of its pages go into secure ones, and for how long. */
#ifndef LEAKLAB_SECURE_PAGES_H
#define LEAKLAB_SECURE_PAGES_H

#include <errno.h>

#include "leaklab_victim_layout.h"

#define LEAKLAB_PAGE ((uintptr_t)4096)

enum leaklab_pages { LEAKLAB_NO_PAGES, LEAKLAB_PAPERS_PAGES, LEAKLAB_ALL_PAGES };

struct leaklab_secure_pages {
  int per_request;
  int ranges;
  struct {
    uintptr_t start, end;
  } range[5];
};

#if defined(__riscv)
/* The model's system calls. */
LEAKLAB_INLINE int leaklab_remap(int secure, uintptr_t start, size_t size) {
  return syscall(secure ? 245 : 246, start, size) == 0 ? 0 : -errno;
}
#else
/* The library in defenses/catalyst, if it is linked in. */
__attribute__((weak)) int map_sp(void *start, size_t size);
__attribute__((weak)) int unmap_sp(void *start, size_t size);
LEAKLAB_INLINE int leaklab_remap(int secure, uintptr_t start, size_t size) {
  return map_sp ? (secure ? map_sp : unmap_sp)((void *)start, size) : -ENODEV;
}
#endif

/* Adds the pages of a region, joined with any range that they overlap. */
static void leaklab_add_pages(struct leaklab_secure_pages *pages, uintptr_t at, size_t size) {
  if (size == 0) return;
  uintptr_t start = at & -LEAKLAB_PAGE, end = (at + size + LEAKLAB_PAGE - 1) & -LEAKLAB_PAGE;
  for (int i = pages->ranges; i-- > 0;) {
    if (pages->range[i].start >= end || pages->range[i].end <= start) continue;
    if (pages->range[i].start < start) start = pages->range[i].start;
    if (pages->range[i].end > end) end = pages->range[i].end;
    pages->range[i] = pages->range[--pages->ranges];
  }
  pages->range[pages->ranges].start = start;
  pages->range[pages->ranges++].end = end;
}

static void leaklab_remap_all(const struct leaklab_secure_pages *pages, int secure) {
  for (int i = 0; i < pages->ranges; i++) {
    const int error =
        leaklab_remap(secure, pages->range[i].start, pages->range[i].end - pages->range[i].start);
    if (error == -EDQUOT) leaklab_fail("catalyst: the victim needs more pages than its quota");
    if (error == -ENOMEM) leaklab_fail("catalyst: the pool has too few free pages");
    if (error != 0) leaklab_fail("catalyst: the victim's pages cannot be made secure");
  }
}

/* `frame` is in the stack frame from which the victim's functions are called. */
static void leaklab_choose_pages(struct leaklab_secure_pages *pages,
                                 const struct leaklab_victim *victim, const void *frame,
                                 char **argv) {
  const uint64_t which = leaklab_option(argv, "secure_pages", LEAKLAB_NO_PAGES);
  pages->per_request = leaklab_option(argv, "secure_per_request", 0) != 0;
  if (which >= LEAKLAB_PAPERS_PAGES) {
    leaklab_add_pages(pages, (uintptr_t)victim->table, victim->table_bytes);
    leaklab_add_pages(pages, (uintptr_t)victim->computed_table, victim->computed_table_bytes);
  }
  if (which == LEAKLAB_ALL_PAGES) {
    leaklab_add_pages(pages, (uintptr_t)victim->operands, victim->operand_bytes);
    leaklab_add_pages(pages, (uintptr_t)victim->operate, LEAKLAB_PAGE / 2);
    leaklab_add_pages(pages, (uintptr_t)frame - LEAKLAB_PAGE, LEAKLAB_PAGE + 1);
  }
  if (!pages->per_request) leaklab_remap_all(pages, 1);
}

#endif
