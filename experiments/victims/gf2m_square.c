/* Squares a polynomial over GF(2), as binary-field ECDH does: each nibble is spread to a byte by a
 * table. Every call reads both of the table's lines, so the cache alone shows nothing; but each of
 * the sixteen loads steps through the table by the secret's nibbles. */
#include "leaklab_victim.h"

enum { WORDS = 9 }; /* As for a field of 571 bits. */

/* Nothing of the program's lies in the lines on either side. */
static const struct {
  uint64_t before[16], spread[16], after[16];
} data __attribute__((aligned(4096))) = {
    .spread = {0, 1, 4, 5, 16, 17, 20, 21, 64, 65, 68, 69, 80, 81, 84, 85}};

static uint64_t element[WORDS];

static void set_secret(const uint8_t *secret) { memcpy(element, secret, sizeof element); }

#define NIBBLE(half, n) (data.spread[(half) >> 4 * (n) & 15] << 8 * (n))
#define SPREAD(half)                                                                               \
  (NIBBLE(half, 0) | NIBBLE(half, 1) | NIBBLE(half, 2) | NIBBLE(half, 3) | NIBBLE(half, 4) |       \
   NIBBLE(half, 5) | NIBBLE(half, 6) | NIBBLE(half, 7))

static void operate(const uint8_t *input, uint8_t *square) {
  (void)input;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < WORDS; i++) {
    const uint64_t halves[] = {SPREAD(element[i]), SPREAD(element[i] >> 32)};
    memcpy(square + i * sizeof halves, halves, sizeof halves);
  }
}

LEAKLAB_VICTIM(.secret_bytes = sizeof element, .output_bytes = 2 * sizeof element,
               .table = data.spread, .table_bytes = sizeof data.spread, .set_secret = set_secret,
               .operate = operate)
