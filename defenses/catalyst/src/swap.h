// Puts another page under an address, and keeps what the address holds.
#ifndef CATALYST_SWAP_H
#define CATALYST_SWAP_H

#include <stdbool.h>
#include <stdint.h>

enum { PAGE = 4096 };

struct page {
  uintptr_t address;
  int protection;
  long index; // In the pool.
};

// With a device, the new page is the pool's. With -1 it is an ordinary one, and the old one is
// wiped. Returns 0 or a negative errno; the contents are kept either way.
int catalyst_swap(struct page page, int device);

// The one page that cannot be swapped.
bool catalyst_runs_from(uintptr_t address);

#endif
