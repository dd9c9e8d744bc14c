/* One block of ChaCha20. The input is the block counter and then the nonce. No
 * address or branch depends on the key, which makes it the negative control. */
#include "chacha20.h"
#include "leaklab_victim.h"

static const uint32_t constants[LEAKLAB_LINE / 4] __attribute__((aligned(LEAKLAB_LINE))) =
    CHACHA20_CONSTANTS;
static uint32_t key[8];

static void set_secret(const uint8_t *secret) { memcpy(key, secret, sizeof key); }

static void operate(const uint8_t *input, uint8_t *output) {
  uint32_t initial[16];
  for (int i = 0; i < 4; i++) initial[i] = ((const volatile uint32_t *)constants)[i];
  memcpy(initial + 4, key, sizeof key);
  memcpy(initial + 12, input, 16);
  chacha20_block(initial, output);
}

LEAKLAB_VICTIM(.secret_bytes = 32, .input_bytes = 16, .output_bytes = 64, .table = constants,
               .table_bytes = sizeof constants, .set_secret = set_secret, .operate = operate)
