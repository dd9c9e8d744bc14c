#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "loader.h"

#include <stdlib.h>
#include <sys/mman.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "os.h"

// 2,048 pointers take half of a 32 KB L1, which leaves the other half to the region.
enum { LINE_BYTES = 64, TABLE_ENTRIES = 2048, DRAWS_PER_CALL = 256 };

// The owner may write the region meanwhile. The loaded value is dropped, so that race is harmless.
#define NOISE __attribute__((no_sanitize("thread", "address")))
#define FOUR(step, at) step(at), step((at) + 1), step((at) + 2), step((at) + 3)
#define SIXTEEN(step) FOUR(step, 0), FOUR(step, 4), FOUR(step, 8), FOUR(step, 12)

// An unaligned region ends part of the way into its last line, and no load may leave the region.
static inline gt_address line_address(const gt_loader *loader, size_t line) {
  const size_t offset = line * LINE_BYTES;
  return loader->base + (offset < loader->size ? offset : loader->size - 1);
}

static inline size_t below(size_t bound, uint32_t random) {
  return (size_t)(((uint64_t)random * bound) >> 32);
}

NOISE static void load_by_table(gt_loader *loader, size_t count) {
  while (count > 0) {
    const size_t left = loader->entries - loader->position;
    const size_t run = count < left ? count : left;
    const gt_address *entry = loader->table + loader->position;
    const gt_address *const end = entry + run;
#define LOAD(index) ((void)*entry[index])
    for (const gt_address *const whole = end - run % 16; entry != whole; entry += 16) SIXTEEN(LOAD);
    for (; entry != end; entry++) LOAD(0);
#undef LOAD
    loader->position = run == left ? 0 : loader->position + run;
    count -= run;
  }
}

// O'Neill's PCG32, the XSH RR variant.
static inline uint32_t next_pcg(uint64_t *state) {
  const uint64_t old = *state;
  *state = old * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  const uint32_t mixed = (uint32_t)(((old >> 18) ^ old) >> 27);
  const uint32_t turn = (uint32_t)(old >> 59);
  return (mixed >> turn) | (mixed << (-turn & 31));
}

NOISE static void load_by_pcg(gt_loader *loader, size_t count) {
  uint64_t state = loader->state;
  while (count-- > 0) (void)*line_address(loader, below(loader->lines, next_pcg(&state)));
  loader->state = state;
}

// rand() itself would disturb the program's own sequence, and could hold its lock across a fork.
NOISE static void load_by_rand(gt_loader *loader, size_t count) {
  _Static_assert(RAND_MAX == INT32_MAX, "rand_r is taken to give 31 bits");
  unsigned state = (unsigned)loader->state;
  while (count-- > 0)
    (void)*line_address(loader, below(loader->lines, (uint32_t)rand_r(&state) << 1));
  loader->state = state;
}

#ifdef __x86_64__
static bool has_rdrand(void) {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_RDRND);
}

// RDRAND gives 0 when it is drained, and some CPUs repeat one value for good. Adding a PCG draw,
// which costs little beside it, keeps every line covered in either case.
NOISE static void load_by_rdrand(gt_loader *loader, size_t count) {
  while (count-- > 0) {
    uint32_t random = 0;
    __asm__ volatile("rdrand %0" : "=r"(random) : : "cc");
    (void)*line_address(loader, below(loader->lines, random + next_pcg(&loader->state)));
  }
}
#endif

// Independent draws could miss a line for good, so the table is a shuffle of whole sweeps.
static int build_table(gt_loader *loader) {
  const size_t sweeps = (TABLE_ENTRIES + (size_t)loader->lines - 1) / loader->lines;
  loader->entries = sweeps * loader->lines;
  void *memory = mmap(NULL, loader->entries * sizeof(gt_address), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return GT_ERROR_RESOURCES;
  gt_address *table = loader->table = (gt_address *)memory;

  uint32_t draws[DRAWS_PER_CALL] = {0};
  for (size_t entry = 0, line = 0; entry < loader->entries; entry++) {
    if (entry % DRAWS_PER_CALL == 0 && !gt_entropy(draws, sizeof draws)) {
      gt_loader_release(loader);
      return GT_ERROR_RESOURCES;
    }
    const size_t other = below(entry + 1, draws[entry % DRAWS_PER_CALL]);
    table[entry] = table[other];
    table[other] = line_address(loader, line);
    if (++line == loader->lines) line = 0;
  }
  return GT_OK;
}

static int seed(gt_loader *loader) {
  return gt_entropy(&loader->state, sizeof loader->state) ? GT_OK : GT_ERROR_RESOURCES;
}

int gt_loader_init(gt_loader *loader, const void *base, size_t size, GT_source source) {
  const size_t span = (uintptr_t)base % LINE_BYTES + size;
  *loader = (gt_loader){
      .base = base, .size = size, .lines = (uint32_t)((span + LINE_BYTES - 1) / LINE_BYTES)};
  switch (source) {
  case GT_SOURCE_TABLE:
    loader->load = load_by_table;
    loader->batch = TABLE_ENTRIES;
    return build_table(loader);
  case GT_SOURCE_PCG:
    loader->load = load_by_pcg;
    loader->batch = 512;
    return seed(loader);
  case GT_SOURCE_RAND:
    loader->load = load_by_rand;
    loader->batch = 256;
    return seed(loader);
  case GT_SOURCE_RDRAND:
#ifdef __x86_64__
    loader->load = load_by_rdrand;
    loader->batch = 16;
    if (has_rdrand()) return seed(loader);
#endif
    return GT_ERROR_UNSUPPORTED;
  }
  return GT_ERROR_ARGUMENT;
}

void gt_loader_release(gt_loader *loader) {
  // Forgotten before it is unmapped, so that a child forked in between does not unmap it again.
  void *table = (void *)loader->table;
  loader->table = NULL;
  if (table != NULL) munmap(table, loader->entries * sizeof(gt_address));
}
