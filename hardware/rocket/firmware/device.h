// The SoC as software sees it: leaklab_soc.v's registers, and FaSe's instructions.
#ifndef LEAKLAB_DEVICE_H
#define LEAKLAB_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef UART // The tests put QEMU's devices in their place.
#define UART (*(volatile uint32_t *)0x60000000)
#define CONTROL (*(volatile uint32_t *)0x60000008)
#define HALT 1
#endif
#define TIME (*(volatile uint64_t *)0x200bff8)
#define ALARM (*(volatile uint64_t *)0x2004000)
#define CYCLES_PER_TICK 100
#define TIMER_INTERRUPT ((uint64_t)1 << 63 | 7)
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
enum frame { FRAME_OUTPUT = 1, FRAME_ERRORS, FRAME_END, FRAME_CONSOLE, FRAME_FAILURE };

INLINE void send_frame(enum frame kind, const void *bytes, size_t size) {
  struct checksum sum = {kind, 0};
  send_number(kind | size << 8, 3);
  for (const uint8_t *at = bytes; size != 0; size--, at++) {
    UART = *at;
    add_byte(&sum, *at);
  }
  send_checksum(sum);
}

INLINE void say(enum frame kind, const char *words, uint64_t number) {
  char text[80];
  size_t size = 0;
  while (*words != 0) text[size++] = *words++;
  text[size++] = ' ', text[size++] = '0', text[size++] = 'x';
  for (int shift = 60; shift >= 0; shift -= 4)
    if (number >> shift != 0 || shift == 0) text[size++] = "0123456789abcdef"[number >> shift & 15];
  send_frame(kind, text, size);
}

// Replacement follows a shift register that steps at each miss. This reads the lines below `end`.
INLINE void seed_replacement(uint64_t seed, uint64_t end) {
  for (uint64_t line = 0; line < seed % 1021; line++)
    (void)*(volatile uint8_t *)(end - 64 * (line + 1));
}

INLINE void allow_all_memory(void) {
  WRITE_CSR(pmpaddr0, -1);
  WRITE_CSR(pmpcfg0, 0x1f);
}

__attribute__((noreturn)) INLINE void halt(void) {
  CONTROL = HALT;
  for (;;) continue;
}

#endif
