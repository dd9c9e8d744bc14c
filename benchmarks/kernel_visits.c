/* Enters the kernel again and again in one way, for benchmarks/kernel_footprint.py. */
#include "../experiments/workloads/token_ring.h"

enum { ROUNDS = 64, MOST_PROCESSES = 8 };

int main(int argc, char **argv) {
  (void)argc;
  const size_t processes = leaklab_option(argv, "processes", 0);
  int pipes[MOST_PROCESSES][2];
  if (processes > MOST_PROCESSES) return 1;
  for (size_t index = 0; index < processes; index++)
    if (pipe(pipes[index]) != 0) return 1;
  for (size_t index = 1; index < processes; index++)
    if (fork() == 0)
      for (;;) pass(pipes[(index + 1) % processes][1], take(pipes[index][0]));
  for (size_t round = 0; round < ROUNDS / (processes ? processes : 1); round++) {
    if (processes == 0) {
      syscall(SYS_getppid);
    } else {
      pass(pipes[1 % processes][1], 0);
      take(pipes[0][0]);
    }
  }
  syscall(SYS_exit_group, 0);
}
