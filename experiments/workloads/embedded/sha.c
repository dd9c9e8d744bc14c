/* SHA-1, of FIPS 180. */
#include "embedded.h"

enum { BLOCKS = 32 };

LEAKLAB_INLINE uint32_t rotate(uint32_t word, int bits) {
  return word << bits | word >> (32 - bits);
}

/* The first word of the digest of blocks that are already padded. */
static uint32_t hash(const uint32_t (*block)[16], int blocks) {
  uint32_t state[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}, w[80];
  for (; blocks != 0; blocks--, block++) {
    memcpy(w, *block, sizeof *block);
    for (int t = 16; t < 80; t++) w[t] = rotate(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
    for (int t = 0; t < 80; t++) {
      const uint32_t mixed = t < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                             : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                             : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                                      : (b ^ c ^ d) + 0xca62c1d6;
      const uint32_t next = rotate(a, 5) + mixed + e + w[t];
      e = d, d = c, c = rotate(b, 30), b = a, a = next;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
  }
  return state[0];
}

static uint32_t round_of_work(void) {
  static const uint32_t abc[1][16] = {{0x61626380, [15] = 24}};
  static uint32_t message[BLOCKS + 1][16] = {[BLOCKS] = {0x80000000, [15] = 512 * BLOCKS}};
  for (int i = 0; i < 16 * BLOCKS; i++) message[i / 16][i % 16] = draw();
  CHECK(hash(abc, 1) == 0xa9993e36);
  return hash(message, BLOCKS + 1);
}
