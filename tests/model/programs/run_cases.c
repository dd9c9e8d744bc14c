/* Runs machine code from given register values until it traps, and writes out the state then. The
 * state is put in, and taken out, through the context of a signal. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define AREA ((uint8_t *)0x2000000000) /* Six pages of code, a gap, two of data. */
#define PAGE ((size_t)4096)
#define CODE (AREA + 2 * PAGE + PAGE - 64) /* So that instructions straddle two pages. */
#define DATA (AREA + 7 * PAGE)

struct state {
  uint64_t registers[64]; /* The pc in place of x0. */
  uint32_t fcsr;
};

static struct {
  struct state state;
  uint8_t code[256];
} given;
static struct state home, reached;
static uint64_t signal_number;
static volatile int running;

static void on_trap(int number, siginfo_t *info, void *context) {
  (void)info;
  const size_t size = sizeof home.registers + sizeof home.fcsr;
  void *saved = &((ucontext_t *)context)->uc_mcontext;
  memcpy(running ? &reached : &home, saved, size);
  home.registers[0] += running ? 0 : 4;
  memcpy(saved, running ? &home : &given.state, size);
  signal_number = (uint64_t)number;
  running = !running;
}

int main(void) {
  static uint8_t stack[65536];
  const stack_t spare = {.ss_sp = stack, .ss_size = sizeof stack};
  sigaltstack(&spare, NULL);
  const struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  const int signals[] = {SIGILL, SIGSEGV, SIGBUS, SIGTRAP};
  for (size_t i = 0; i < 4; i++) sigaction(signals[i], &action, NULL);
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (mmap(AREA, 6 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0) != AREA) return 1;
  if (mmap(DATA, 2 * PAGE, PROT_READ | PROT_WRITE, flags, -1, 0) != DATA) return 1;
  uint64_t *data = (uint64_t *)DATA;
  for (size_t i = 0; i < 2 * PAGE / 8; i++) data[i] = (i + 1) * 0x9e3779b97f4a7c15;

  while (fread(&given, sizeof given, 1, stdin) == 1) {
    given.state.registers[0] = (uintptr_t)CODE;
    memcpy(CODE, given.code, sizeof given.code);
    __asm__ volatile(".4byte 0x0000100f; .4byte 0" ::: "memory"); /* fence.i, then a trap */
    uint64_t checksum = 0;
    for (size_t i = 0; i < 2 * PAGE / 8; i++) checksum = checksum * 31 + data[i];
    fwrite(&reached, sizeof reached, 1, stdout);
    fwrite(&signal_number, sizeof signal_number, 1, stdout);
    fwrite(&checksum, sizeof checksum, 1, stdout);
  }
  return 0;
}
