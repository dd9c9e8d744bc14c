/* AES-128 encryption with four 1 KiB tables. In the first round, byte i of plaintext XOR key
 * indexes table i mod 4; the last round uses the plain S-box. */
#ifndef LEAKLAB_AES_TTABLE_H
#define LEAKLAB_AES_TTABLE_H

#include "aes_sbox.h"
#include "leaklab.h"

/* A column is a little-endian word; each table is MixColumns of one row's S-box output. */
#define TWICE(s) ((((s) << 1) ^ ((s) >> 7) * 0x1b) & 0xff)
#define THRICE(s) (TWICE(s) ^ (s))
#define COLUMN(a, b, c, d)                                                                         \
  (uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24,
#define ROW_0(s) COLUMN(TWICE(s), s, s, THRICE(s))
#define ROW_1(s) COLUMN(THRICE(s), TWICE(s), s, s)
#define ROW_2(s) COLUMN(s, THRICE(s), TWICE(s), s)
#define ROW_3(s) COLUMN(s, s, THRICE(s), TWICE(s))
#define PLAIN(s) s,

/* One object, so that a defence can cover every secret-dependent address with one region. */
static const struct {
  uint32_t round[4][256];
  uint8_t sbox[256];
} tables __attribute__((aligned(4096))) = {
    {{AES_SBOX(ROW_0)}, {AES_SBOX(ROW_1)}, {AES_SBOX(ROW_2)}, {AES_SBOX(ROW_3)}},
    {AES_SBOX(PLAIN)}};

static uint32_t round_keys[44] __attribute__((aligned(LEAKLAB_LINE)));

static inline uint32_t mix(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  return tables.round[0][a & 0xff] ^ tables.round[1][b >> 8 & 0xff] ^
         tables.round[2][c >> 16 & 0xff] ^ tables.round[3][d >> 24];
}

static inline uint32_t substitute(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  return tables.sbox[a & 0xff] | (uint32_t)tables.sbox[b >> 8 & 0xff] << 8 |
         (uint32_t)tables.sbox[c >> 16 & 0xff] << 16 | (uint32_t)tables.sbox[d >> 24] << 24;
}

static void aes_set_key(const uint8_t *key) {
  memcpy(round_keys, key, 16);
  uint32_t round_constant = 1;
  for (int i = 4; i < 44; i++) {
    uint32_t word = round_keys[i - 1];
    if (i % 4 == 0) {
      word = word >> 8 | word << 24;
      word = substitute(word, word, word, word) ^ round_constant;
      round_constant = TWICE(round_constant);
    }
    round_keys[i] = round_keys[i - 4] ^ word;
  }
}

static void aes_encrypt(const uint8_t *plaintext, uint8_t *ciphertext) {
  uint32_t block[4];
  memcpy(block, plaintext, sizeof block);
  const uint32_t *key = round_keys;
  uint32_t a = block[0] ^ key[0], b = block[1] ^ key[1], c = block[2] ^ key[2],
           d = block[3] ^ key[3];
  for (key += 4; key != round_keys + 40; key += 4) {
    const uint32_t e = mix(a, b, c, d), f = mix(b, c, d, a), g = mix(c, d, a, b),
                   h = mix(d, a, b, c);
    a = e ^ key[0], b = f ^ key[1], c = g ^ key[2], d = h ^ key[3];
  }
  block[0] = substitute(a, b, c, d) ^ key[0];
  block[1] = substitute(b, c, d, a) ^ key[1];
  block[2] = substitute(c, d, a, b) ^ key[2];
  block[3] = substitute(d, a, b, c) ^ key[3];
  memcpy(ciphertext, block, sizeof block);
}

#endif
