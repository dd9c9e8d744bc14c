// Encrypts the example of FIPS 197, appendix C.1, with Mbed TLS and a secret key.
#include <leaklab_check.h>
#include <mbedtls/aes.h>
#include <string.h>

int main(void) {
  static const unsigned char expected[16] = {0x69, 0xc4, 0xe0, 0xd8, 0x6a, 0x7b, 0x04, 0x30,
                                             0xd8, 0xcd, 0xb7, 0x80, 0x70, 0xb4, 0xc5, 0x5a};
  unsigned char key[16], block[16];
  for (unsigned char index = 0; index < 16; index++) {
    key[index] = index;
    block[index] = (unsigned char)(index * 0x11);
  }
  LEAKLAB_SECRET(key, sizeof key);

  mbedtls_aes_context aes;
  mbedtls_aes_init(&aes);
  if (mbedtls_aes_setkey_enc(&aes, key, 128) != 0) return 1;
  if (mbedtls_aes_crypt_ecb(&aes, MBEDTLS_AES_ENCRYPT, block, block) != 0) return 1;
  mbedtls_aes_free(&aes);

  LEAKLAB_PUBLIC(block, sizeof block);
  return memcmp(block, expected, sizeof block) != 0;
}
