/* Not a victim but an accomplice: it sends four bits by how many lines it writes. */
#include "leaklab_victim.h"

enum { SYMBOLS = 16, LINES_PER_STEP = 32, DURATION = 45000 };

static volatile uint8_t lines[SYMBOLS * LINES_PER_STEP][LEAKLAB_LINE]
    __attribute__((aligned(4096)));
static unsigned symbol;

static void set_secret(const uint8_t *secret) { symbol = secret[0] % SYMBOLS; }

static void operate(const uint8_t *input, uint8_t *output) {
  (void)input, (void)output;
  const uint64_t start = leaklab_timer();
  for (unsigned line = 0; line < symbol * LINES_PER_STEP; line++) lines[line][0] = 1;
  /* Every symbol takes equally long, so that only the cache carries it. */
  while (leaklab_timer() - start < DURATION) continue;
}

LEAKLAB_VICTIM(.secret_bytes = 1, .set_secret = set_secret, .operate = operate)
