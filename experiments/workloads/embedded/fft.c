/* A radix-2 FFT of one tone. */
#include <math.h>

#include "embedded.h"

enum { BITS = 9, POINTS = 1 << BITS };

static struct point {
  double real, imaginary;
} circle[POINTS], signal[POINTS];

static uint32_t round_of_work(void) {
  for (int i = 0; circle[POINTS - 1].real == 0; i++)
    circle[i] = (struct point){cos(2 * M_PI * i / POINTS), sin(2 * M_PI * i / POINTS)};
  const uint32_t tone = draw() % POINTS;
  for (uint32_t i = 0; i < POINTS; i++)
    signal[__builtin_bitreverse32(i) >> (32 - BITS)] = circle[i * tone % POINTS];

  for (int half = 1; half < POINTS; half *= 2)
    for (int i = 0; i < POINTS; i++) {
      if (i & half) continue;
      const int turn = (i & (half - 1)) * (POINTS / 2 / half);
      const struct point w = circle[turn], a = signal[i], b = signal[i + half];
      const double real = b.real * w.real + b.imaginary * w.imaginary;
      const double imaginary = b.imaginary * w.real - b.real * w.imaginary;
      signal[i] = (struct point){a.real + real, a.imaginary + imaginary};
      signal[i + half] = (struct point){a.real - real, a.imaginary - imaginary};
    }
  for (uint32_t i = 0; i < POINTS; i++)
    CHECK(fabs(signal[i].real - (i == tone) * POINTS) + fabs(signal[i].imaginary) < 1e-9);
  return tone;
}
