/* A victim that sets `scf` once, and relies on the kernel to keep it set. */
#include "leaklab_victim.h"

static const uint8_t table[64][LEAKLAB_LINE] __attribute__((aligned(4096))) = {{1}};
static volatile uint8_t first_line;

static void set_secret(const uint8_t *secret) {
  static int has_marked;
  if (!has_marked++ && leaklab_has_critical()) leaklab_critical(1);
  first_line = secret[0] & 32;
}

static void operate(const uint8_t *input, uint8_t *output) {
  (void)input;
  for (int line = 0; line < 32; line++)
    output[0] += *(const volatile uint8_t *)table[first_line + line];
}

LEAKLAB_VICTIM(.secret_bytes = 1, .output_bytes = 1, .set_secret = set_secret, .operate = operate)
