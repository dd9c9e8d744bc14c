// Loads from random cache lines of a region, by one of the four sources of randomness.
#ifndef GT_LOADER_H
#define GT_LOADER_H

#include "ghost_thread.h"

typedef const volatile unsigned char *gt_address;

typedef struct gt_loader {
  void (*load)(struct gt_loader *loader, size_t count);
  size_t batch; // a number of loads that takes about a microsecond, or less
  gt_address base;
  size_t size;
  uint32_t lines;
  gt_address *table;
  size_t entries;
  size_t position;
  uint64_t state;
} gt_loader;

// Returns GT_OK, or an error with nothing to release.
int gt_loader_init(gt_loader *loader, const void *base, size_t size, GT_source source);
void gt_loader_release(gt_loader *loader);

#endif
