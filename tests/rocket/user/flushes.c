/* Counts the flushes in system calls and in switches, by the registers of qemu/stubs.c. */
#include <pthread.h>
#include <sys/wait.h>

#include "../../../experiments/workloads/token_ring.h"

#if defined(__riscv)
#define READ(csr)                                                                                  \
  ({                                                                                               \
    uint64_t value;                                                                                \
    __asm__ volatile("csrr %0, " #csr : "=r"(value));                                              \
    value;                                                                                         \
  })
#else
#define READ(csr) 0
#endif

enum { ROUNDS = 100 };
static int there[2], back[2];

static void *echo(void *unused) {
  for (;;) pass(back[1], take(there[0]));
  return unused;
}

static uint64_t flushes_in_round_trips(void) {
  pass(there[1], 0), take(back[0]);
  const uint64_t before = READ(0x801);
  for (int round = 0; round < ROUNDS; round++) pass(there[1], 0), take(back[0]);
  return READ(0x801) - before;
}

int main(void) {
  leaklab_report("marks", leaklab_has_critical());
  leaklab_report("config", READ(0x803));
  if (leaklab_has_critical()) leaklab_critical(1);

  const uint64_t before = READ(0x801);
  for (int round = 0; round < ROUNDS; round++) syscall(SYS_getppid);
  leaklab_report("in_calls", READ(0x801) - before);

  if (pipe(there) != 0 || pipe(back) != 0) return 1;
  if (fork() == 0) echo(NULL);
  leaklab_report("between_processes", flushes_in_round_trips());

  pthread_t thread;
  if (pipe(there) != 0 || pipe(back) != 0 || pthread_create(&thread, NULL, echo, NULL)) return 1;
  leaklab_report("between_threads", flushes_in_round_trips());
  leaklab_report("while_critical", READ(0x802));
  return 0;
}
