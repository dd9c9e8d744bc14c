/* The ChaCha20 block function of RFC 8439. The input is the block counter and then the nonce. No
 * address or branch depends on the key, which makes it the negative control. */
#include "leaklab_victim.h"

static const uint32_t constants[LEAKLAB_LINE / 4]
    __attribute__((aligned(LEAKLAB_LINE))) = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
static uint32_t key[8];

static uint32_t rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

static void quarter_round(uint32_t *x, int a, int b, int c, int d) {
  x[d] = rotate(x[d] ^ (x[a] += x[b]), 16);
  x[b] = rotate(x[b] ^ (x[c] += x[d]), 12);
  x[d] = rotate(x[d] ^ (x[a] += x[b]), 8);
  x[b] = rotate(x[b] ^ (x[c] += x[d]), 7);
}

static void set_secret(const uint8_t *secret) { memcpy(key, secret, sizeof key); }

static void operate(const uint8_t *input, uint8_t *output) {
  uint32_t initial[16], x[16];
  for (int i = 0; i < 4; i++) initial[i] = ((const volatile uint32_t *)constants)[i];
  memcpy(initial + 4, key, sizeof key);
  memcpy(initial + 12, input, 16);
  memcpy(x, initial, sizeof x);
  for (int round = 0; round < 20; round += 2) {
    for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; i++)
      quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; i++) x[i] += initial[i];
  memcpy(output, x, sizeof x);
}

LEAKLAB_VICTIM(.secret_bytes = 32, .input_bytes = 16, .output_bytes = 64, .table = constants,
               .table_bytes = sizeof constants, .set_secret = set_secret, .operate = operate)
