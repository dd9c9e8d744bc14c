/* A server's work on an upload: it decrypts each record, which is the part that handles a key, then
 * looks through the text for a boundary and stores it. */
#include "chacha20.h"
#include "leaklab_prefence.h"

enum { RECORD = 16 << 10, BLOCK = 64 };

int main(int argc, char **argv) {
  (void)argc;
  const size_t size = (leaklab_option(argv, "size", RECORD) + RECORD - 1) / RECORD * RECORD;
  const enum leaklab_prefence prefence = leaklab_prefence(argv);
  uint64_t *received = aligned_alloc(BLOCK, 3 * size);
  if (received == NULL) leaklab_fail("no memory for the upload");
  uint64_t *text = received + size / 8, *stored = text + size / 8, boundaries = 0;
  uint32_t state[16] = CHACHA20_CONSTANTS;
  leaklab_pin(leaklab_allowed_core(0));
  memset(received, 1, 3 * size);
  for (size_t i = 0; i < 3 * size / 8; i += 8) leaklab_flush(received + i);

  leaklab_region_begin();
  for (size_t record = 0; record < size; record += RECORD) {
    leaklab_flag(prefence, 1);
    for (size_t i = record / 8; i < (record + RECORD) / 8; i += 8, state[12]++) {
      uint64_t pad[8];
      chacha20_block(state, (uint8_t *)pad);
      for (size_t j = 0; j < 8; j++) text[i + j] = received[i + j] ^ pad[j];
    }
    leaklab_flag(prefence, 0);
  }
  for (size_t i = 0; i < size / 8; i++) boundaries += (uint16_t)text[i] == 0x2d2d;
  memcpy(stored, text, size);
  leaklab_region_end();
  printf("%llu\n", (unsigned long long)boundaries + stored[size / 8 - 1]);
  free(received);
  return 0;
}
