/* Times loads of a line that was flushed, that this core then read, and that another core then
 * read. Emits the three sets of trials in that order; the last only if there is another core. */
#include <pthread.h>

#include "leaklab_attack.h"

static uint8_t line[4096] __attribute__((aligned(4096))) = {1};
static struct leaklab_mailbox box __attribute__((aligned(4096))) = {.turn = LEAKLAB_CLIENT_SIDE};

static void *read_on_request(void *core) {
  leaklab_pin(*(int *)core);
  for (int i = 0; i < LEAKLAB_CALIBRATION_TRIALS; i++) {
    leaklab_await(&box, LEAKLAB_VICTIM_SIDE, 0);
    leaklab_load(line);
    leaklab_fence();
    leaklab_hand_over(&box, LEAKLAB_CLIENT_SIDE);
  }
  return NULL;
}

int main(void) {
  static uint16_t trials[3][LEAKLAB_CALIBRATION_TRIALS];
  static int other;
  other = leaklab_allowed_core(1);
  pthread_t reader;
  const int has_reader = other >= 0 && pthread_create(&reader, NULL, read_on_request, &other) == 0;
  leaklab_pin(leaklab_allowed_core(0));

  for (int i = 0; i < LEAKLAB_CALIBRATION_TRIALS; i++) {
    leaklab_flush(line);
    trials[0][i] = leaklab_saturate(leaklab_timed_load(line));
    trials[1][i] = leaklab_saturate(leaklab_timed_load(line));
    if (!has_reader) continue;
    leaklab_flush(line);
    leaklab_fence();
    leaklab_hand_over(&box, LEAKLAB_VICTIM_SIDE);
    leaklab_await(&box, LEAKLAB_CLIENT_SIDE, 0);
    trials[2][i] = leaklab_saturate(leaklab_timed_load(line));
  }
  leaklab_emit(trials, (2 + has_reader) * sizeof *trials);
  return 0;
}
