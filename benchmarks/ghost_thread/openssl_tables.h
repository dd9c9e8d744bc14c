// Finds the tables of OpenSSL's x86-64 software AES, which have no symbol, by their contents.
#ifndef GT_OPENSSL_TABLES_H
#define GT_OPENSSL_TABLES_H

#include <link.h>

#include "bench.h"

// The T-table with every word stored twice, then four copies of the S-box, each with 32 bytes of
// constants behind it.
enum { AES_TABLES_BYTES = 2048 + 4 * (256 + 32) };

static inline int search_libcrypto(struct dl_phdr_info *object, size_t size, void *result) {
  static const uint32_t first_words[] = {0xa56363c6, 0xa56363c6, 0x847c7cf8, 0x847c7cf8};
  (void)size;
  if (strstr(object->dlpi_name, "libcrypto") == NULL) return 0;
  for (int index = 0; index < object->dlpi_phnum; index++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
    if (segment->p_type != PT_LOAD) continue;
    const void *start = (const void *)(object->dlpi_addr + segment->p_vaddr);
    const unsigned char *found = memmem(start, segment->p_filesz, first_words, sizeof first_words);
    if (found == NULL || memcmp(found + 2048, "\x63\x7c\x77\x7b", 4) != 0) continue;
    *(const void **)result = found;
    return 1;
  }
  return 0;
}

static inline const void *aes_tables(void) {
  const void *tables = NULL;
  dl_iterate_phdr(search_libcrypto, (void *)&tables);
  if (tables == NULL) fail("this libcrypto lacks the x86-64 AES tables that the benchmark covers");
  return tables;
}

#endif
