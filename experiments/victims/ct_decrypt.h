/* The public face of ct-decrypt: its code, and where it keeps its parameters. */
#ifndef LEAKLAB_CT_DECRYPT_H
#define LEAKLAB_CT_DECRYPT_H

#include "leaklab.h"

#define ON_ITS_LINE __attribute__((aligned(LEAKLAB_LINE)))
enum { CT_ROUNDS = 8, CT_TABLE_LINES = 16 };

/* ct_decrypt.c's assembly knows these offsets. */
struct ct_parameters {
  ON_ITS_LINE uint64_t rounds;
  ON_ITS_LINE const void *round_function;
  ON_ITS_LINE uint64_t *result;
  ON_ITS_LINE const uint8_t *secret; /* The key, a byte for each round; then the message. */
  const void *table;
  void (*progress)(void *frame);
  uint64_t state;
};

extern struct ct_parameters ct_parameters;
/* From ct_decrypt to ct_end, the code runs at any address. */
extern uint32_t ct_decrypt(struct ct_parameters *parameters);
extern const char ct_round[], ct_publish[], ct_end[];
/* The caller's own, called once before the message is read. */
void ct_progress(void *frame);

#endif
