/* One behaviour of the machine for each first argument. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "leaklab.h"

static uint64_t scf(void) {
  uint64_t value;
  __asm__ volatile("csrr %0, 0x800" : "=r"(value));
  return value;
}

static void scf_across_switches(void) {
  const pid_t child = fork();
  leaklab_critical(child != 0);
  for (int i = 0; i < 4; i++) sched_yield();
  if (child != 0) wait(NULL);
  printf("%d", (int)scf());
}

static void timed_loads(void) {
  static uint8_t line[64] __attribute__((aligned(64)));
  uint64_t hit = 0, miss = 0;
  for (volatile int i = 0; i < 3; i++) {
    leaklab_flush(line);
    miss = leaklab_timed_load(line);
    hit = leaklab_timed_load(line);
  }
  printf("%d %d", (int)hit, (int)miss);
}

static volatile int other_ran;
static void *mark(void *unused) {
  other_ran = 1;
  return unused;
}

static void spin_until_preempted(void) {
  pthread_t other;
  pthread_create(&other, NULL, mark, NULL);
  while (!other_ran) continue;
}

static void show_then_overwrite(const char *path) {
  char text[64] = "";
  const int file = open(path, O_RDWR);
  printf("%s", file >= 0 && read(file, text, sizeof text - 1) > 0 ? text : "absent");
  if (write(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), "guest", 5) < 0) printf(", refused");
}

int main(int argc, char **argv) {
  const char *what = argc > 1 ? argv[1] : "";
  if (!strcmp(what, "instruction")) __asm__ volatile(".4byte 0x0000200b");
  if (!strcmp(what, "call")) syscall(999);
  if (!strcmp(what, "fault")) leaklab_load((void *)8);
  if (!strcmp(what, "abort")) abort();
  if (!strcmp(what, "deadlock")) pause();
  if (!strcmp(what, "forever"))
    for (;;) leaklab_fence();
  if (!strcmp(what, "scf")) scf_across_switches();
  if (!strcmp(what, "timing")) timed_loads();
  if (!strcmp(what, "preempt")) spin_until_preempted();
  if (!strcmp(what, "file")) show_then_overwrite(argv[2]);
  if (!strcmp(what, "needs")) return access(argv[2], R_OK) != 0;
  if (!strcmp(what, "socket")) printf("%d", socket(AF_INET, SOCK_STREAM, 0));
  return 0;
}
