/* One multiplication for each window of up to four bits that begins and ends with a 1, by an odd
 * power of the base from a table. */
#include "modexp.h"

enum { WINDOW = 4, ODD_POWERS = 1 << (WINDOW - 1) };

static number multipliers[ODD_POWERS] __attribute__((aligned(4096)));

ROUTINE void operate(const uint8_t *base, uint8_t *power) {
  begin(base);
  memcpy(multipliers[0], operands.base, sizeof(number));
  multiply(operands.base, operands.base, operands.base);
  for (int i = 1; i < ODD_POWERS; i++) multiply(multipliers[i], multipliers[i - 1], operands.base);

  for (int top = EXPONENT_BITS - 1; top >= 0;) {
    int low = top;
    for (int i = top - 1; exponent_bit(top) && i > top - WINDOW && i >= 0; i--)
      if (exponent_bit(i)) low = i;
    unsigned window = 0;
    for (; top >= low; top--) {
      square(operands.result);
      window = window << 1 | exponent_bit(top);
    }
    if (window != 0) multiply(operands.result, operands.result, multipliers[window / 2]);
  }
  end(power);
}

MODEXP_VICTIM(.computed_table = multipliers, .computed_table_bytes = sizeof multipliers)
