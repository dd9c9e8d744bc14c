/* The ChaCha20 block function of RFC 8439. */
#ifndef LEAKLAB_CHACHA20_H
#define LEAKLAB_CHACHA20_H

#include <stdint.h>
#include <string.h>

#define CHACHA20_CONSTANTS {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}

static uint32_t rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

static void quarter_round(uint32_t *x, int a, int b, int c, int d) {
  x[d] = rotate(x[d] ^ (x[a] += x[b]), 16);
  x[b] = rotate(x[b] ^ (x[c] += x[d]), 12);
  x[d] = rotate(x[d] ^ (x[a] += x[b]), 8);
  x[b] = rotate(x[b] ^ (x[c] += x[d]), 7);
}

static void chacha20_block(const uint32_t *initial, uint8_t *output) {
  uint32_t x[16];
  memcpy(x, initial, sizeof x);
  for (int round = 0; round < 20; round += 2) {
    for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; i++)
      quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; i++) x[i] += initial[i];
  memcpy(output, x, sizeof x);
}

#endif
