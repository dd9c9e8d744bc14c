/* A toy cipher that looks up a table by its key. Replace it with your own code. */
#include "leaklab_victim.h"

enum { BYTES = 4, ENTRIES = 256 };

#define ENTRY(i) ((uint32_t)((i) * (i) + (i) + 1) * 0x9e3779b1U)
#define FOUR(i) ENTRY(i), ENTRY((i) + 1), ENTRY((i) + 2), ENTRY((i) + 3)
#define SIXTEEN(i) FOUR(i), FOUR((i) + 4), FOUR((i) + 8), FOUR((i) + 12)
#define MANY(i) SIXTEEN(i), SIXTEEN((i) + 16), SIXTEEN((i) + 32), SIXTEEN((i) + 48)

static const uint32_t table[ENTRIES]
    __attribute__((aligned(LEAKLAB_LINE))) = {MANY(0), MANY(64), MANY(128), MANY(192)};
static uint8_t key[BYTES];

static uint32_t look_up(uint8_t index) {
#ifdef CONSTANT_TIME
  /* Reads every entry, and keeps one by a mask that the compiler cannot see through. */
  uint32_t found = 0;
  for (uint32_t each = 0; each < ENTRIES; each++) {
    uint32_t mask = -(((each ^ index) - 1) >> 31);
    __asm__ volatile("" : "+r"(mask));
    found |= table[each] & mask;
  }
  return found;
#else
  return table[index];
#endif
}

static void set_secret(const uint8_t *secret) { memcpy(key, secret, sizeof key); }

static void encipher(const uint8_t *input, uint8_t *output) {
  uint32_t state = 0;
  for (int i = 0; i < BYTES; i++) state = (state << 8 | state >> 24) ^ look_up(input[i] ^ key[i]);
  memcpy(output, &state, sizeof state);
}

LEAKLAB_VICTIM(.secret_bytes = BYTES, .input_bytes = BYTES, .output_bytes = BYTES, .table = table,
               .table_bytes = sizeof table, .set_secret = set_secret, .operate = encipher)
