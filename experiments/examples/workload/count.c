/* Counts a file's bytes into a table. Replace it with your own benchmark. */
#include "leaklab.h"

int main(int argc, char **argv) {
  static uint8_t text[1 << 16];
  static uint32_t counts[1 << 20];
  FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL) leaklab_fail("usage: count FILE BITS");
  const size_t size = fread(text, 1, sizeof text, file);
  const uint32_t mask = (1U << strtoul(argv[2], NULL, 10) % 21) - 1;
  fclose(file);

  /* Without these marks all of it is measured, or what the spec's `warmup` and `instructions` say.
   */
  leaklab_region_begin();
  uint32_t hash = 0;
  for (int pass = 0; pass < 2000; pass++)
    for (size_t i = 0; i < size; i++) counts[((hash = hash * 16777619 ^ text[i]) >> 8) & mask]++;
  leaklab_region_end();
  printf("%u\n", counts[0]);
  return 0;
}
