/* Enters the kernel again and again in one way, for benchmarks/kernel_footprint.py. */
#include "../experiments/workloads/token_ring.h"

enum { ROUNDS = 64 };

int main(int argc, char **argv) {
  (void)argc;
  int there[2], back[2];
  if (pipe(there) != 0 || pipe(back) != 0) return 1;
  const int switches = (int)leaklab_option(argv, "switches", 0);
  const int pipes = (int)leaklab_option(argv, "pipes", 0);
  if (switches && fork() == 0)
    for (;;) pass(back[1], take(there[0]));
  for (int round = 0; round < ROUNDS; round++) {
    if (pipes) {
      pass(there[1], 0);
      take(switches ? back[0] : there[0]);
    } else {
      syscall(SYS_getppid);
    }
  }
  syscall(SYS_exit_group, 0);
}
