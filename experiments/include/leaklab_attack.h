/* What every attack shares. An attack emits a calibration, then one record for each sample, then
 * a second calibration. It sees the public inputs, the victim's program file and its own timings.
 */
#ifndef LEAKLAB_ATTACK_H
#define LEAKLAB_ATTACK_H

#include "leaklab_mailbox.h"

#define LEAKLAB_CALIBRATION_TRIALS 256

struct leaklab_calibration {
  uint16_t hits[LEAKLAB_CALIBRATION_TRIALS];
  uint16_t misses[LEAKLAB_CALIBRATION_TRIALS];
};

struct leaklab_client {
  struct leaklab_mailbox *box;
  int inputs;
  int shares_core;
  uint64_t input_bytes;
  uint64_t samples;
};

LEAKLAB_INLINE struct leaklab_client leaklab_connect(char **argv) {
  const struct leaklab_client client = {leaklab_open_mailbox(), leaklab_open("inputs", O_RDONLY),
                                        leaklab_option(argv, "shares_core", 1) != 0,
                                        leaklab_option(argv, "input_bytes", 0),
                                        leaklab_option(argv, "samples", 1)};
  leaklab_pin(leaklab_allowed_core(client.shares_core ? 0 : 1));
  leaklab_await(client.box, LEAKLAB_CLIENT_SIDE, client.shares_core);
  client.box->operations = (uint32_t)leaklab_option(argv, "operations", 1);
  return client;
}

LEAKLAB_INLINE void leaklab_next_input(struct leaklab_client client) {
  leaklab_await(client.box, LEAKLAB_CLIENT_SIDE, client.shares_core);
  leaklab_read(client.inputs, client.box->data, client.input_bytes);
}

LEAKLAB_INLINE void leaklab_call_victim(struct leaklab_client client) {
  leaklab_hand_over(client.box, LEAKLAB_VICTIM_SIDE);
  leaklab_await(client.box, LEAKLAB_CLIENT_SIDE, client.shares_core);
}

LEAKLAB_INLINE uint16_t leaklab_saturate(uint64_t time) {
  return time > UINT16_MAX ? UINT16_MAX : (uint16_t)time;
}

static int leaklab_compare_times(const void *a, const void *b) {
  return *(const uint16_t *)a - *(const uint16_t *)b;
}

/* Sorts the trials. */
__attribute__((unused)) static uint64_t leaklab_median(uint16_t *trials) {
  qsort(trials, LEAKLAB_CALIBRATION_TRIALS, sizeof *trials, leaklab_compare_times);
  return trials[LEAKLAB_CALIBRATION_TRIALS / 2];
}

#endif
