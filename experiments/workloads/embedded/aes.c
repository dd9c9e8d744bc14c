/* Encrypts a file's blocks with AES-128 in CBC mode, under one key. */
#include "aes_ttable.h"
#include "embedded.h"

enum { BLOCKS = 64, WORDS = 4 };

static uint32_t round_of_work(void) {
  /* FIPS 197, appendix C.1. */
  static const uint8_t key[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  static const uint32_t plain[] = {0x33221100, 0x77665544, 0xbbaa9988, 0xffeeddcc};
  static const uint32_t cipher[] = {0xd8e0c469, 0x30047b6a, 0x80b7cdd8, 0x5ac5b470};
  static uint32_t text[BLOCKS][WORDS], has_key;
  if (!has_key++) {
    if (critical) leaklab_critical(1);
    aes_set_key(key);
  }
  if (critical) leaklab_critical(critical == LEAKLAB_ALL_IS_CRITICAL);
  aes_encrypt((const uint8_t *)plain, (uint8_t *)text[0]);
  for (int block = 1; block < BLOCKS; block++) {
    for (int i = 0; i < WORDS; i++) text[block][i] = draw() ^ text[block - 1][i];
    aes_encrypt((uint8_t *)text[block], (uint8_t *)text[block]);
  }
  if (critical) leaklab_critical(0);
  CHECK(memcmp(text[0], cipher, sizeof cipher) == 0);
  return text[BLOCKS - 1][0];
}
