// The SoC as software sees it: leaklab_soc.v's registers, and FaSe's instructions.
#ifndef LEAKLAB_DEVICE_H
#define LEAKLAB_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UART (*(volatile uint32_t *)0x60000000)
#define CONTROL (*(volatile uint32_t *)0x60000008)
#define INLINE static inline __attribute__((unused))

#define CSR_SCF 0x800
#define CSR_FLUSH_CONFIG 0x5c8
#define CLSF_ENABLE (1 << 16)

#define QUOTE(text) #text
#define READ_CSR(name)                                                                             \
  ({                                                                                               \
    uint64_t read_;                                                                                \
    __asm__ volatile("csrr %0, " QUOTE(name) : "=r"(read_)::"memory");                             \
    read_;                                                                                         \
  })
#define WRITE_CSR(name, value)                                                                     \
  __asm__ volatile("csrw " QUOTE(name) ", %0" ::"r"((uint64_t)(value)) : "memory")

INLINE void scflush(void) { __asm__ volatile(".4byte 0x0000000b" ::: "memory"); }

// Fletcher's sums, modulo 2^16 each.
struct checksum {
  uint16_t low, high;
};

INLINE void add_byte(struct checksum *sum, uint8_t byte) { sum->high += sum->low += byte; }

INLINE void send_number(uint32_t number, int bytes) {
  for (; bytes > 0; bytes--, number >>= 8) UART = number & 0xff;
}

INLINE void send_checksum(struct checksum sum) {
  send_number(sum.low | (uint32_t)sum.high << 16, 4);
}

// All that runs after the boot ROM talks in frames: a kind, a 16-bit size, the bytes, a checksum.
enum frame { FRAME_OUTPUT = 1, FRAME_ERRORS, FRAME_END };

INLINE void send_frame(enum frame kind, const void *bytes, size_t size) {
  struct checksum sum = {kind, 0};
  send_number(kind | size << 8, 3);
  for (const uint8_t *at = bytes; size != 0; size--, at++) {
    UART = *at;
    add_byte(&sum, *at);
  }
  send_checksum(sum);
}

__attribute__((noreturn)) INLINE void halt(void) {
  CONTROL = 1;
  for (;;) continue;
}

#endif
