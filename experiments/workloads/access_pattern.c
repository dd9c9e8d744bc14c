/* Small programs that differ in how they walk through memory. Each makes one pass to warm up, then
 * the measured ones, and prints a checksum. */
#include "leaklab.h"

enum { WORDS_PER_LINE = LEAKLAB_LINE / sizeof(uint64_t), ROW = 512 };

static uint64_t *data;
static size_t words, lines;

LEAKLAB_INLINE uint64_t mix(uint64_t value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  return value ^ value >> 29;
}

LEAKLAB_INLINE size_t below(uint64_t random, size_t bound) { return (random >> 32) * bound >> 32; }

static uint64_t stream(uint64_t sum) {
  for (size_t i = 0; i < words; i++) sum += data[i];
  return sum;
}

/* One field of each record in an array. */
static uint64_t column(uint64_t sum) {
  for (size_t i = 0; i < words; i += WORDS_PER_LINE) sum = mix(sum + data[i]);
  return sum;
}

static uint64_t stencil(uint64_t sum) {
  for (size_t i = ROW; i + ROW < words; i++)
    data[i] = (data[i - 1] + data[i + 1] + data[i - ROW] + data[i + ROW]) / 4;
  return sum + data[words / 2];
}

/* A sparse matrix, streamed from the first half, times a vector that is the second. */
static uint64_t sparse(uint64_t sum) {
  for (size_t i = 0; i < words / 2; i += 4)
    sum += data[i + 1] * data[words / 2 + below(mix(data[i]), words / 2)];
  return sum;
}

static uint64_t chase(uint64_t sum) {
  size_t line = 0;
  for (size_t step = 0; step < lines; step++) sum += line = data[line * WORDS_PER_LINE];
  return sum;
}

static uint64_t histogram(uint64_t sum) {
  for (size_t i = 0; i < lines; i++) data[below(mix(sum + i + 1), words)]++;
  return mix(sum + data[0]);
}

static uint64_t search(uint64_t sum) {
  for (size_t query = 0; query < lines / 8; query++) {
    const uint64_t key = below(mix(sum + 1), words);
    size_t low = 0;
    for (size_t high = words; high - low > 1;)
      *(data[(low + high) / 2] <= key ? &low : &high) = (low + high) / 2;
    sum += low;
  }
  return sum;
}

/* A cache of objects: nine look-ups in ten go to a tenth of them. */
static uint64_t skewed(uint64_t sum) {
  for (size_t i = 0; i < lines; i++)
    sum = mix(sum + i + data[below(mix(sum + 1), i % 10 == 0 ? words : words / 10)]);
  return sum;
}

/* Much arithmetic for each load. */
static uint64_t compute(uint64_t sum) {
  for (size_t i = 0; i < lines; i++) {
    sum += data[i % ROW];
    for (int round = 0; round < 8; round++) sum = mix(sum + 1);
  }
  return sum;
}

/* Makes the lines one cycle, by Sattolo's shuffle. */
static void link_lines(void) {
  for (size_t i = 0; i < lines; i++) data[i * WORDS_PER_LINE] = i;
  for (size_t i = lines - 1; i > 0; i--) {
    uint64_t *one = &data[i * WORDS_PER_LINE], *other = &data[below(mix(i), i) * WORDS_PER_LINE];
    const uint64_t held = *one;
    *one = *other;
    *other = held;
  }
}

int main(int argc, char **argv) {
  (void)argc;
  /* In the order of the catalogue's `pattern`. */
  static uint64_t (*const patterns[])(uint64_t) = {stream,    column, stencil, sparse, chase,
                                                   histogram, search, skewed,  compute};
  uint64_t (*const pass)(uint64_t) = patterns[leaklab_option(argv, "pattern", 0)];
  lines = leaklab_option(argv, "working_set", 1 << 20) / LEAKLAB_LINE;
  words = lines * WORDS_PER_LINE;
  leaklab_pin(leaklab_allowed_core(0));
  data = aligned_alloc(LEAKLAB_LINE, lines * LEAKLAB_LINE);
  if (data == NULL) leaklab_fail("no memory for the working set");
  for (size_t i = 0; i < words; i++) data[i] = i;
  if (pass == chase) link_lines();

  uint64_t sum = pass(0);
  leaklab_region_begin();
  for (uint64_t left = leaklab_option(argv, "passes", 1); left != 0; left--) sum = pass(sum);
  leaklab_region_end();
  printf("%llu\n", (unsigned long long)sum);
  return 0;
}
