/* A squaring for each bit of the exponent, from the top, and a multiplication after each 1. */
#include "modexp.h"

ROUTINE void operate(const uint8_t *base, uint8_t *power) {
  begin(base);
  for (int i = EXPONENT_BITS - 1; i >= 0; i--) {
    square(operands.result);
    if (exponent_bit(i)) multiply(operands.result, operands.result, operands.base);
  }
  end(power);
}

MODEXP_VICTIM()
