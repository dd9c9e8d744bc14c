/* A token on its way through pipes. */
#ifndef LEAKLAB_TOKEN_RING_H
#define LEAKLAB_TOKEN_RING_H

#include "leaklab.h"

static void pass(int descriptor, uint64_t token) {
  if (write(descriptor, &token, sizeof token) != sizeof token) leaklab_fail("the ring is broken");
}

static uint64_t take(int descriptor) {
  uint64_t token;
  leaklab_read(descriptor, &token, sizeof token);
  return token;
}

#endif
