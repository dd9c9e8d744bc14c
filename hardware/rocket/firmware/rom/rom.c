// The boot ROM. It greets with "ROM" and the design's description, then obeys commands, each of
// which is a 32-bit address and size. With a size, it stores the bytes that follow and answers
// their checksum. With none, it jumps there. It needs no memory of its own.
#include "device.h"

static inline __attribute__((always_inline)) uint32_t receive(int bytes) {
  uint32_t number = 0;
  for (int shift = 0; shift < 8 * bytes;) {
    const uint32_t held = UART;
    if (held >> 8 == 0) continue;
    number |= (held & 0xff) << shift;
    shift += 8;
  }
  return number;
}

__attribute__((section(".text.start"), flatten, noreturn)) void _start(void) {
  send_number('R' | 'O' << 8 | 'M' << 16, 3);
  send_number(CONTROL, 3);
  for (;;) {
    volatile uint8_t *at = (uint8_t *)(uintptr_t)receive(4);
    uint32_t size = receive(4);
    if (size == 0) __asm__ volatile("fence.i; jr %0" ::"r"(at));
    struct checksum sum = {0, 0};
    for (; size != 0; size--, at++) {
      *at = receive(1);
      add_byte(&sum, *at);
    }
    send_checksum(sum);
  }
}
