/* Loops that each isolate one latency or width of a RISC-V core. */
#include "leaklab.h"

enum { TURNS = 256, RING_MOST = 8 << 20 };

#define REPEAT(times, text) ".rept " #times "\n" text "\n.endr\n"
#define LOOP(name, body)                                                                           \
  static void name(void) {                                                                         \
    __asm__ volatile("li t0, %1; ld t1, 0(%0); li t2, 3; li t3, -1; fcvt.d.l ft0, t2\n"            \
                     "fmv.d ft1, ft0; .balign 64\n0:" body "addi t0, t0, -1; bnez t0, 0b\n"        \
                     "sd t1, 0(%0)" ::"r"(state),                                                  \
                     "i"(TURNS)                                                                    \
                     : "t0", "t1", "t2", "t3", "t4", "t5", "t6", "ra", "ft0", "ft1", "ft2",        \
                       "memory");                                                                  \
  }

static uint64_t state[64] __attribute__((aligned(LEAKLAB_LINE))) = {1};
static void *ring[RING_MOST / LEAKLAB_LINE][LEAKLAB_LINE / sizeof(void *)];

LOOP(add_chain, REPEAT(32, "add t2, t2, t3"))
LOOP(add_width, REPEAT(64, "add t4, t2, t3"))
LOOP(multiply_chain, REPEAT(16, "mul t3, t3, t3"))
LOOP(multiply_width, REPEAT(16, "mul t4, t3, t3"))
LOOP(multiply_small, REPEAT(16, "mul t4, t3, t2"))
LOOP(multiply_word, REPEAT(16, "mulw t3, t3, t3"))
LOOP(multiply_high, REPEAT(16, "mulhu t4, t4, t3"))
LOOP(divide_chain, REPEAT(4, "divu t4, t3, t2; or t3, t3, t4"))
LOOP(divide_small, REPEAT(4, "divu t4, t2, t2; mv t5, t4; or t2, t2, t5"))
LOOP(float_add, REPEAT(16, "fadd.d ft0, ft0, ft1"))
LOOP(float_multiply, REPEAT(16, "fmul.d ft1, ft1, ft1"))
LOOP(float_fused, REPEAT(16, "fmadd.d ft0, ft1, ft1, ft0"))
LOOP(float_width, REPEAT(16, "fmul.d ft2, ft0, ft1; fadd.d ft2, ft0, ft1"))
LOOP(float_divide, REPEAT(4, "fdiv.d ft2, ft0, ft1; fadd.d ft0, ft0, ft2"))
LOOP(load_chain, REPEAT(8, "ld t1, 0(t1)"))
LOOP(load_byte, REPEAT(8, "lbu t4, 64(t1); lbu t5, 8(%0); add t1, t1, t5"))
LOOP(load_width, REPEAT(32, "ld t4, 8(%0)"))
LOOP(store_width, REPEAT(16, "sd t2, 16(%0); sd t2, 24(%0)"))
LOOP(forward, REPEAT(8, "sd t2, 16(%0); ld t2, 16(%0)"))
LOOP(taken, REPEAT(8, "bnez t2, 1f; nop; 1: add t4, t2, t3"))
LOOP(untaken, REPEAT(16, "beqz t2, 1f; 1: add t4, t2, t3"))
LOOP(calls, "j 2f; 1: ret; 2:" REPEAT(4, "jal 1b; add t4, t2, t3"))
LOOP(coin, "slli t4, t1, 13; xor t1, t1, t4; srli t4, t1, 7; xor t1, t1, t4; slli t4, t1, 17;"
           "xor t1, t1, t4; bltz t1, 1f; add t5, t2, t3; 1:")

/* In the order of `Loop` in calibration.py. */
static void (*const loops[])(void) = {add_chain,
                                      add_width,
                                      multiply_chain,
                                      multiply_width,
                                      multiply_small,
                                      multiply_word,
                                      multiply_high,
                                      divide_chain,
                                      divide_small,
                                      float_add,
                                      float_multiply,
                                      float_fused,
                                      float_width,
                                      float_divide,
                                      load_chain,
                                      load_byte,
                                      load_width,
                                      store_width,
                                      forward,
                                      taken,
                                      untaken,
                                      calls,
                                      coin};

int main(int argc, char **argv) {
  (void)argc;
  void (*const loop)(void) =
      loops[leaklab_option(argv, "loop", 0) % (sizeof loops / sizeof *loops)];
  const size_t lines = leaklab_option(argv, "working_set", LEAKLAB_LINE) / LEAKLAB_LINE;
  for (size_t line = 0; line < lines; line++) ring[line][0] = (void *)ring[(line + 1) % lines];
  state[0] = (uintptr_t)ring[0];
  loop();
  leaklab_region_begin();
  for (uint64_t left = leaklab_option(argv, "rounds", 1); left != 0; left--) loop();
  leaklab_region_end();
  return 0;
}
