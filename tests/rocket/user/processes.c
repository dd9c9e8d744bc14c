/* Two processes that never yield take turns, each with its own `scf` and floating-point state. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "scf.h"

int main(void) {
  volatile int *turn = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const int is_child = fork() == 0, marks = leaklab_has_critical();
  double sum = 0;
  if (marks) leaklab_critical(is_child);
  for (int round = 0; round < 3; round++) {
    while (*turn != is_child) continue;
    if (marks && scf() != (uint64_t)is_child) leaklab_fail("scf went to another process");
    sum += *turn + 0.25;
    *turn = !is_child;
  }
  int status = 0;
  return sum != 3 * (is_child + 0.25) || (!is_child && (wait(&status) < 0 || status != 0));
}
