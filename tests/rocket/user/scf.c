/* `scf` outlasts every kind of trap, goes to a child, and does not go to a new program. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "scf.h"

static void expect(uint64_t value, const char *why) {
  if (scf() != value) leaklab_fail(why);
}

static void on_signal(int number) { (void)number; }

int main(int argc, char **argv) {
  expect(0, "a program began with scf set");
  if (argc > 1) return 0;
  leaklab_critical(1);
  syscall(SYS_getppid);
  expect(1, "a system call lost scf");
  *(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
  expect(1, "a page fault lost scf");
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  expect(1, "a signal lost scf");
  if (fork() == 0) {
    expect(1, "fork lost scf");
    execl("/proc/self/exe", argv[0], "again", NULL);
    leaklab_fail("cannot exec");
  }
  int status = 0;
  wait(&status);
  expect(1, "a switch lost scf");
  return status != 0;
}
