/* Reads one of two cache lines, by the secret's lowest bit: the simplest thing that leaks. */
#include "leaklab_victim.h"

/* These fall in different sets of any cache that has more than one. */
enum { LINE_FOR_0 = 20, LINE_FOR_1 = 41 };

static const uint8_t table[64][LEAKLAB_LINE]
    __attribute__((aligned(4096))) = {[LINE_FOR_0] = {0xa0}, [LINE_FOR_1] = {0xa1}};
static volatile uint8_t bit;

static void set_secret(const uint8_t *secret) { bit = secret[0] & 1; }

static void operate(const uint8_t *input, uint8_t *output) {
  (void)input;
  output[0] = *(const volatile uint8_t *)table[LINE_FOR_0 + bit * (LINE_FOR_1 - LINE_FOR_0)];
}

LEAKLAB_VICTIM(.secret_bytes = 1, .output_bytes = 1, .table = table, .table_bytes = sizeof table,
               .set_secret = set_secret, .operate = operate)
