/* Adaptive differential PCM: 16-bit samples to four bits each, and back. */
#include "embedded.h"

enum { SAMPLES = 1000, SIGN = 8 };

struct coder {
  int predicted, step;
};

/* Both ends make the same prediction. The step shrinks after small codes and grows after large. */
static int follow(struct coder *coder, int code) {
  static const int sixteenths[] = {14, 14, 14, 14, 19, 26, 32, 38};
  const int change = coder->step * (2 * (code % SIGN) + 1) / 8;
  coder->predicted += code & SIGN ? -change : change;
  coder->step = coder->step * sixteenths[code % SIGN] / 16;
  if (coder->step < 16) coder->step = 16;
  return coder->predicted;
}

static uint32_t round_of_work(void) {
  static int16_t sound[SAMPLES];
  static uint8_t codes[SAMPLES];
  for (int i = 0, level = 0, slope = 800; i < SAMPLES; i++) {
    slope -= level / 128;
    sound[i] = (int16_t)((level += slope) + (int)(draw() % 64));
  }
  struct coder encoder = {0, 512}, decoder = encoder;
  for (int i = 0; i < SAMPLES; i++) {
    const int error = sound[i] - encoder.predicted, size = abs(error) * 4 / encoder.step;
    follow(&encoder, codes[i] = (size > 7 ? 7 : size) | (error < 0 ? SIGN : 0));
  }
  uint32_t error = 0;
  for (int i = 0; i < SAMPLES; i++) error += abs(follow(&decoder, codes[i]) - sound[i]);
  CHECK(error < 100 * SAMPLES);
  return error;
}
