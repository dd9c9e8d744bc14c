/* Quicksort, with Hoare's partition. */
#include "embedded.h"

enum { COUNT = 600 };

static void sort(uint64_t *values, int count) {
  while (count > 1) {
    const uint64_t pivot = values[count / 2];
    int low = 0;
    for (int high = count - 1;; low++, high--) {
      while (values[low] < pivot) low++;
      while (values[high] > pivot) high--;
      if (low >= high) break;
      const uint64_t held = values[low];
      values[low] = values[high];
      values[high] = held;
    }
    sort(values, low);
    values += low;
    count -= low;
  }
}

static uint32_t round_of_work(void) {
  static uint64_t values[COUNT];
  uint64_t sum = 0;
  for (int i = 0; i < COUNT; i++) sum += values[i] = draw();
  sort(values, COUNT);
  for (int i = 0; i < COUNT; sum -= values[i++]) CHECK(i == 0 || values[i - 1] <= values[i]);
  CHECK(sum == 0);
  return (uint32_t)values[COUNT / 2];
}
