// Random loads, stores, atomics and flushes over a few crowded sets. A sum of all that was read
// goes out, for the test to work out too.
#include "device.h"

#define MEMORY ((uint64_t *)0x80100000)

int main(void) {
  uint64_t state = SEED, sum = 0;
  for (int step = 0; step < STEPS; step++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    // 16 lines in each of 4 sets, and 2 words of each line.
    uint64_t *word = MEMORY + (state >> 60) * 512 + (state >> 58) % 4 * 8 + (state >> 57) % 2;
    uint64_t seen = 0;
    const unsigned choice = (state >> 40) % 256;
    if (choice < 96) {
      seen = *(volatile uint64_t *)word;
    } else if (choice < 192) {
      *(volatile uint64_t *)word = state;
    } else if (choice < 220) {
      seen = __atomic_fetch_add(word, state, __ATOMIC_RELAXED);
    } else if (choice < 246) {
      while (
          !__atomic_compare_exchange_n(word, &seen, ~seen, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    } else if (choice < 252) {
      WRITE_CSR(CSR_SCF, choice % 2);
    } else {
      WRITE_CSR(CSR_FLUSH_CONFIG, choice % 2 * CLSF_ENABLE | (choice & 2) * 100);
      scflush();
    }
    sum = sum * 31 + seen;
  }
  send_frame(FRAME_OUTPUT, &sum, sizeof sum);
  halt();
}
