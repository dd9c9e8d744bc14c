/* Montgomery arithmetic for the exponentiations. Numbers are little-endian. Each routine takes the
 * same time for any operands; what leaks is the order in which they are called. */
#ifndef LEAKLAB_MODEXP_H
#define LEAKLAB_MODEXP_H

#include "leaklab_victim.h"

#ifndef MODULUS_BITS
#define MODULUS_BITS 1024
#define EXPONENT_BITS 64
#endif
#define LIMBS (MODULUS_BITS / 64)
/* All on one page, so that one secure page holds them. */
#define ROUTINE __attribute__((noinline, section(".text.modexp"), aligned(LEAKLAB_LINE))) static

typedef uint64_t number[LIMBS];
typedef unsigned __int128 wide;

static struct {
  number modulus, r_squared, one, result, base;
  uint64_t product[2 * LIMBS];
  uint64_t inverse; /* Of the modulus, negated, modulo 2^64. */
  uint8_t exponent[EXPONENT_BITS / 8];
} __attribute__((aligned(4096))) operands;

/* Takes the modulus from `carry`:`from`, unless that would go below zero. */
ROUTINE __attribute__((aligned(4096))) void subtract_modulus(uint64_t *to, const uint64_t *from,
                                                             uint64_t carry) {
  uint64_t borrow = 0;
  for (int i = 0; i < LIMBS; i++) {
    const wide difference = (wide)from[i] - operands.modulus[i] - borrow;
    to[i] = (uint64_t)difference;
    borrow = (uint64_t)(difference >> 64) & 1;
  }
  const uint64_t keep = -(borrow & ~carry);
  for (int i = 0; i < LIMBS; i++) to[i] ^= (to[i] ^ from[i]) & keep;
}

/* sum += a * factor, over `count` limbs; returns the carry. */
ROUTINE uint64_t add_multiple(uint64_t *sum, const uint64_t *a, uint64_t factor, int count) {
  uint64_t carry = 0;
  for (int i = 0; i < count; i++) {
    const wide total = (wide)a[i] * factor + sum[i] + carry;
    sum[i] = (uint64_t)total;
    carry = (uint64_t)(total >> 64);
  }
  return carry;
}

ROUTINE void reduce(uint64_t *to) {
  uint64_t *product = operands.product, overflow = 0;
  for (int i = 0; i < LIMBS; i++) {
    const uint64_t factor = product[i] * operands.inverse;
    const wide top = (wide)add_multiple(product + i, operands.modulus, factor, LIMBS) +
                     product[i + LIMBS] + overflow;
    product[i + LIMBS] = (uint64_t)top;
    overflow = (uint64_t)(top >> 64);
  }
  subtract_modulus(to, product + LIMBS, overflow);
}

LEAKLAB_INLINE void clear_product(void) {
  for (int i = 0; i < 2 * LIMBS; i++) ((volatile uint64_t *)operands.product)[i] = 0;
}

ROUTINE void multiply(uint64_t *to, const uint64_t *a, const uint64_t *b) {
  clear_product();
  for (int i = 0; i < LIMBS; i++)
    operands.product[i + LIMBS] = add_multiple(operands.product + i, a, b[i], LIMBS);
  reduce(to);
}

ROUTINE void square(uint64_t *a) {
#ifdef CANARY
  /* A page that is never pinned, read at this routine's own offset. */
  static uint8_t canary[4096] __attribute__((aligned(4096))) = {1};
  leaklab_load(canary + (uintptr_t)square % sizeof canary);
#endif
  uint64_t *product = operands.product, carry = 0;
  clear_product();
  for (int i = 0; i < LIMBS - 1; i++)
    product[i + LIMBS] = add_multiple(product + i + i + 1, a + i + 1, a[i], LIMBS - 1 - i);
  /* Doubles the cross products, and adds the limbs' own squares. */
  for (int i = 0; i < 2 * LIMBS; i++) {
    const uint64_t own = (uint64_t)((wide)a[i / 2] * a[i / 2] >> i % 2 * 64);
    const wide total = (wide)product[i] * 2 + own + carry;
    product[i] = (uint64_t)total;
    carry = (uint64_t)(total >> 64);
  }
  reduce(a);
}

/* The modulus is public and arbitrary: limb i is (i + 1) times a constant. */
__attribute__((constructor)) static void set_modulus(void) {
  for (int i = 0; i < LIMBS; i++) operands.modulus[i] = 0x9e3779b97f4a7c15 * (i + 1);
  operands.modulus[LIMBS - 1] |= (uint64_t)1 << 63;
  uint64_t inverse = 1;
  for (int i = 0; i < 6; i++) inverse *= 2 - operands.modulus[0] * inverse;
  operands.inverse = -inverse;
  operands.one[0] = operands.r_squared[0] = 1;
  for (int bit = 0; bit < 2 * MODULUS_BITS; bit++) {
    uint64_t carry = 0;
    for (int i = 0; i < LIMBS; i++) {
      operands.product[i] = operands.r_squared[i] << 1 | carry;
      carry = operands.r_squared[i] >> 63;
    }
    subtract_modulus(operands.r_squared, operands.product, carry);
  }
}

static void set_secret(const uint8_t *secret) {
  memcpy(operands.exponent, secret, sizeof operands.exponent);
}

LEAKLAB_INLINE unsigned exponent_bit(int i) { return operands.exponent[i / 8] >> i % 8 & 1; }

LEAKLAB_INLINE void begin(const uint8_t *base) {
  memcpy(operands.base, base, sizeof operands.base);
  multiply(operands.base, operands.base, operands.r_squared);
  multiply(operands.result, operands.one, operands.r_squared);
}

LEAKLAB_INLINE void end(uint8_t *power) {
  multiply(operands.result, operands.result, operands.one);
  memcpy(power, operands.result, sizeof operands.result);
}

#define MODEXP_VICTIM(...)                                                                         \
  LEAKLAB_VICTIM(.secret_bytes = EXPONENT_BITS / 8, .input_bytes = sizeof(number),                 \
                 .output_bytes = sizeof(number), .table = (const void *)square,                    \
                 .table_bytes = LEAKLAB_LINE, .set_secret = set_secret, .operate = operate,        \
                 .operands = &operands, .operand_bytes = sizeof operands, __VA_ARGS__)

#endif
