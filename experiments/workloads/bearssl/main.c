/* One primitive of BearSSL's, in its constant-time form, and optionally untrusted code beside it.
 * It prints the first 16 bytes of the last result. With `secret=0`, byte i of the key is i and byte
 * i of the data is 255 - i, modulo 256. */
#pragma clang section text = ""

#include <bearssl.h>

#include "leaklab.h"
#include "rsa_key.h"

#ifndef NEEDS_FACTORS
#define NEEDS_FACTORS 0
#endif

#define MOST_BYTES ((size_t)1 << 20)
enum { FACTOR = 128, ARRAY = 4096 };

static struct {
  uint8_t key[32], data[MOST_BYTES], factors[5][FACTOR];
} secrets;
static uint8_t *const key = secrets.key, *const data = secrets.data;
static const uint8_t nonce[16];

#define OPERATION __attribute__((unused)) static void

OPERATION rsa(size_t size) {
  uint8_t(*f)[FACTOR] = secrets.factors;
  const br_rsa_private_key private_key = {2048,   f[0], FACTOR, f[1], FACTOR, f[2],
                                          FACTOR, f[3], FACTOR, f[4], FACTOR};
  (void)size;
  data[0] = 0;
  br_rsa_i31_private(data, &private_key);
}

OPERATION curve25519(size_t size) {
  (void)size;
  br_ec_c25519_m31.mul(data, 32, key, 32, BR_EC_curve25519);
}

OPERATION des(size_t size) {
  br_des_ct_cbcenc_keys keys;
  uint8_t iv[8] = {0};
  br_des_ct_cbcenc_init(&keys, key, 24);
  br_des_ct_cbcenc_run(&keys, iv, data, size);
}

OPERATION aes(size_t size) {
  br_aes_ct64_cbcenc_keys keys;
  uint8_t iv[16] = {0};
  br_aes_ct64_cbcenc_init(&keys, key, 16);
  br_aes_ct64_cbcenc_run(&keys, iv, data, size);
}

OPERATION chacha20(size_t size) { br_chacha20_ct_run(key, nonce, 0, data, size); }

/* In the cipher's place: it gives the key itself as Poly1305's, and encrypts nothing. */
static uint32_t no_cipher(const void *own, const void *iv, uint32_t block, void *to, size_t size) {
  (void)iv;
  if (block == 0) memcpy(to, own, size);
  return block + 1;
}

OPERATION poly1305(size_t size) {
  br_poly1305_ctmul_run(key, nonce, data, size, NULL, 0, data, no_cipher, 1);
}

OPERATION sha256(size_t size) {
  br_sha256_context context;
  br_sha256_init(&context);
  br_sha256_update(&context, data, size);
  br_sha256_out(&context, data);
}

/* Bounds-checked accesses under branches that are hard to predict. */
static void sandbox(uint64_t steps) {
  static volatile uint8_t array[ARRAY];
  static volatile uint64_t bound = ARRAY - ARRAY / 8;
  static uint64_t state = 1;
  for (; steps != 0; steps--) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    const uint64_t index = state >> 52;
    if (index < bound) array[array[index] * (size_t)16] += (uint8_t)index;
  }
}

static uint64_t retired(void) {
  uint64_t count = 0;
#if defined(__riscv)
  __asm__ volatile("rdinstret %0" : "=r"(count)::"memory");
#endif
  return count;
}

static void set_secrets(uint64_t secret, size_t size) {
  const char *const factors[] = {rsa_p, rsa_q, rsa_dp, rsa_dq, rsa_iq};
  for (size_t i = 0; i < sizeof secrets.key; i++) key[i] = (uint8_t)(i + secret * (i * i + 7));
  for (size_t i = 0; i < size; i++) data[i] = (uint8_t)(255 - i + secret * (i + 3));
  for (size_t i = 0; i < sizeof secrets.factors && NEEDS_FACTORS; i++) { // NOLINT(*sizeof*): bytes
    const char *digits = factors[i / FACTOR] + i % FACTOR * 2, pair[] = {digits[0], digits[1], 0};
    const int is_exponent = i / FACTOR == 2 || i / FACTOR == 3;
    secrets.factors[i / FACTOR][i % FACTOR] = strtoul(pair, NULL, 16) + is_exponent * secret * i;
  }
}

int main(int argc, char **argv) {
  (void)argc;
  const size_t size = leaklab_option(argv, "size", 256);
  const uint64_t percent = leaklab_option(argv, "sandbox_percent", 0);
  uint64_t steps = 0;
  leaklab_holds_secrets(&secrets, sizeof secrets);
  if (leaklab_option(argv, "secret_stack", 0))
    leaklab_holds_secrets((const char *)&steps - MOST_BYTES, MOST_BYTES);
  set_secrets(leaklab_option(argv, "secret", 0), size);

  for (uint64_t left = leaklab_option(argv, "warmup", 0); left != 0; left--) {
    const uint64_t start = retired();
    PRIMITIVE(size);
    const uint64_t between = retired();
    if (percent == 0) continue;
    sandbox(ARRAY);
    steps = (between - start) * percent * ARRAY / (100 - percent) / (retired() - between + 1);
  }
  leaklab_region_begin();
  for (uint64_t left = leaklab_option(argv, "rounds", 1); left != 0; left--) {
    sandbox(steps);
    PRIMITIVE(size);
  }
  leaklab_region_end();
  for (int i = 0; i < 16; i++) printf("%02x", data[i]);
  printf("\n");
  return 0;
}
