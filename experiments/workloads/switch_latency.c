/* The latency of a context switch, as McVoy and Staelin define it for lmbench's lat_ctx. A token
 * goes round a ring of processes, each of which sums its own array. The time that one process
 * takes for the same pipes and sums is subtracted. What is left is the switch, and the misses that
 * it causes afterwards. */
#include <sys/mman.h>

#include "token_ring.h"

enum { MOST_PROCESSES = 96, WORDS_PER_LINE = LEAKLAB_LINE / sizeof(uint64_t) };

static int pipes[MOST_PROCESSES][2];
static size_t processes, lines;

static const volatile uint64_t *make_array(void) {
  if (lines == 0) return NULL;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
  volatile uint64_t *array = mmap(NULL, lines * LEAKLAB_LINE, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (array == MAP_FAILED) leaklab_fail("no memory for the working set");
  /* Until they are written, fresh pages may all be one frame. */
  for (size_t line = 0; line < lines; line += 64) array[line * WORDS_PER_LINE] = 1;
  return array;
}

__attribute__((noinline)) static uint64_t sum(const volatile uint64_t *at) {
  uint64_t total = 0;
  for (size_t left = lines; left != 0; left--, at += WORDS_PER_LINE)
    total += at[0] + at[1] + at[2] + at[3] + at[4] + at[5] + at[6] + at[7];
  return total;
}

/* In both timings, the first lap warms up. Here its last two sums are enough for that. */
static uint64_t time_alone(const volatile uint64_t *array, uint64_t laps) {
  uint64_t began = 0;
  for (uint64_t lap = 0; lap <= laps; lap++) {
    if (lap == 1) began = leaklab_timer();
    for (size_t index = 0; index < processes; index++) {
      pass(pipes[index][1], lap != 0 || index + 2 >= processes ? sum(array) : 0);
      take(pipes[index][0]);
    }
  }
  return leaklab_timer() - began;
}

/* It never ends, for that would be timed. Every target ends a run with its first process. */
__attribute__((noreturn)) static void be_member(size_t index) {
  const volatile uint64_t *array = make_array();
  const int from = pipes[index][0], to = pipes[(index + 1) % processes][1];
  for (;;) {
    const uint64_t token = take(from);
    pass(to, token + sum(array));
  }
}

static uint64_t time_ring(const volatile uint64_t *array, uint64_t laps) {
  for (size_t index = processes - 1; index != 0; index--) {
    const pid_t child = fork();
    if (child < 0) leaklab_fail("cannot fork");
    if (child == 0) be_member(index);
  }
  uint64_t began = 0;
  for (uint64_t lap = 0; lap <= laps; lap++) {
    if (lap == 1) leaklab_region_begin(), began = leaklab_timer();
    pass(pipes[1][1], sum(array));
    take(pipes[0][0]);
  }
  const uint64_t time = leaklab_timer() - began;
  leaklab_region_end();
  return time;
}

int main(int argc, char **argv) {
  (void)argc;
  processes = leaklab_option(argv, "processes", 2);
  lines = leaklab_option(argv, "working_set", 0) / LEAKLAB_LINE;
  if (processes < 2 || processes > MOST_PROCESSES) leaklab_fail("a ring has 2 to 96 processes");
  const uint64_t laps = (leaklab_option(argv, "switches", 100) + processes - 1) / processes;

  leaklab_pin(leaklab_allowed_core(0));
  for (size_t index = 0; index < processes; index++)
    if (pipe(pipes[index]) != 0) leaklab_fail("cannot make a pipe");
  const volatile uint64_t *array = make_array();
  const uint64_t alone = time_alone(array, laps), ring = time_ring(array, laps);
  if (ring <= alone) leaklab_fail("the ring was no slower than one process; raise `switches`");
  leaklab_report("cycles", ring - alone);
  leaklab_report("cycles_per_switch", (ring - alone) / (laps * processes));
  leaklab_report("subtracted_cycles", alone);
  return 0;
}
