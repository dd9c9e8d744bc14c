/* Horspool's search for words in a text. */
#include "embedded.h"

enum { TEXT = 8192, WORD = 12, SEARCHES = 4 };

static uint8_t text[TEXT];

static uint32_t find(const uint8_t *word) {
  uint8_t skip[256];
  memset(skip, WORD, sizeof skip);
  for (int i = 0; i < WORD - 1; i++) skip[word[i]] = WORD - 1 - i;
  uint32_t at = 0;
  for (; at + WORD <= TEXT; at += skip[text[at + WORD - 1]])
    if (text[at + WORD - 1] == word[WORD - 1] && memcmp(text + at, word, WORD) == 0) break;
  return at;
}

static uint32_t round_of_work(void) {
  for (int i = 0; text[TEXT - 1] == 0; i++) text[i] = 'a' + draw() % 26;
  uint32_t place = 0;
  for (int search = 0; search < SEARCHES; search++) {
    place = draw() % (TEXT - WORD);
    CHECK(find(text + place) == place);
  }
  CHECK(find((const uint8_t *)"not in there") + WORD > TEXT);
  return place;
}
