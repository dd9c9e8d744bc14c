/* A ring of processes passes a token through pipes; each sums an array of its own before passing
 * it on. The first lap warms up. Prints the final token, which adds up every sum. */
#include <sys/wait.h>

#include "leaklab_prefence.h"
#include "token_ring.h"

static volatile uint32_t *make_array(size_t words, uint32_t owner) {
  volatile uint32_t *array = aligned_alloc(LEAKLAB_LINE, (words / 16 + 1) * LEAKLAB_LINE);
  if (array == NULL) leaklab_fail("no memory for the working set");
  for (size_t i = 0; i < words; i++) array[i] = owner + (uint32_t)i;
  return array;
}

static uint64_t sum(const volatile uint32_t *array, size_t words) {
  uint64_t total = 0;
  for (size_t i = 0; i < words; i++) total += array[i];
  return total;
}

int main(int argc, char **argv) {
  (void)argc;
  const uint32_t processes = (uint32_t)leaklab_option(argv, "processes", 2);
  const size_t words = leaklab_option(argv, "working_set", 0) / sizeof(uint32_t);
  const uint64_t laps = 1 + (leaklab_option(argv, "switches", 100) + processes - 1) / processes;

  leaklab_pin(leaklab_allowed_core(0));
  int ends[2];
  if (pipe(ends) != 0) leaklab_fail("cannot make a pipe");
  const int first = ends[1];
  for (uint32_t member = 1; member < processes; member++) {
    const int from = ends[0];
    if (pipe(ends) != 0) leaklab_fail("cannot make a pipe");
    const pid_t child = fork();
    if (child < 0) leaklab_fail("cannot fork");
    if (child == 0) {
      /* Under PreFence every other member is flagged, so that each switch changes the state. */
      if (member % 2 == 1) leaklab_flag(leaklab_prefence(argv), 1);
      const volatile uint32_t *array = make_array(words, member);
      for (uint64_t lap = 0; lap < laps; lap++) {
        const uint64_t token = take(from);
        pass(ends[1], token + sum(array, words));
      }
      /* A real kernel takes long to end a process, so that waits for a lap that is not timed. */
      pass(ends[1], take(from));
      _exit(0);
    }
    close(from);
    close(ends[1]);
  }

  volatile uint32_t *array = make_array(words, 0);
  uint64_t token = 0;
  for (uint64_t lap = 0; lap < laps; lap++) {
    if (lap == 1) leaklab_region_begin();
    pass(first, token + sum(array, words));
    token = take(ends[0]);
  }
  leaklab_region_end();
  pass(first, token);
  token = take(ends[0]);
  free((void *)array);
  while (wait(NULL) > 0) continue;
  printf("%llu\n", (unsigned long long)token);
  return 0;
}
