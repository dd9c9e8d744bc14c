// Reads what Xen's emulation recorded, and turns it into a trace for the model's caches. The trace
// adds the worst that guests can do, which Xen does not see.
#include <errno.h>
#include <stdio.h>

#include "checks.h"

enum { MSR_ASSOC = 0xc8f, MSR_MASK = 0xc90, CLASSES = 4, PAGE_LINES = PAGE / LINE };
enum { MOST_PAGES = 512, XENS_CPUS = 2, THRASH_LINES = (6 << 20) / LINE };

static struct xen_catalyst_event event;
static uint64_t pool[MOST_PAGES];
static long pool_pages, steps;

static bool read_event(long index) {
  event.kind = 0; // After a fork the page is read-only until it is written to.
  const long result = catalyst_op(XEN_CATALYST_record, (uintptr_t)&event, index);
  if (result != 0) REQUIRE_EQUAL(result, -ENOENT);
  return result == 0;
}

long count_events(void) {
  static long count;
  while (read_event(count)) count++;
  return count;
}

long frames_lent_to(domid_t id, uint64_t *frames, long most) {
  long count = 0;
  for (long i = 0; read_event(i); i++)
    if (event.kind == XEN_CATALYST_LEND && event.value == id && count < most)
      frames[count++] = event.where;
  return count;
}

static void step(const char *verb, uint64_t a, uint64_t b, uint64_t c) {
  printf("trace %s %lx %lx %lx\n", verb, a, b, c);
  steps++;
}

// More than the LLC holds: from Xen's CPUs in whatever class it left them, and from the other
// classes that it calls ordinary.
static void thrash(void) {
  static uint64_t unused = 1UL << 32;
  for (unsigned cpu = 0; cpu < XENS_CPUS + CLASSES - 2; cpu++) {
    if (cpu >= XENS_CPUS) step("class", cpu, cpu - XENS_CPUS + 1, 0);
    step("load", cpu, unused, THRASH_LINES);
    unused += (uint64_t)THRASH_LINES * LINE;
  }
}

static void write_register(void) {
  if (event.where == MSR_ASSOC) step("class", event.cpu, event.value >> 32, 0);
  if (event.where - MSR_MASK >= CLASSES) return;
  const int first = __builtin_ctzl(event.value), end = 64 - __builtin_clzl(event.value);
  REQUIRE(__builtin_popcountl(event.value) == end - first);
  step("ways", event.where - MSR_MASK, first, end);
}

static void add_to_pool(uint64_t page) {
  for (long i = 0; i < pool_pages; i++)
    if (pool[i] == page) return;
  REQUIRE(pool_pages < MOST_PAGES);
  pool[pool_pages++] = page;
}

static void translate(void) {
  switch (event.kind) {
  case XEN_CATALYST_WRMSR: return write_register();
  case XEN_CATALYST_LOAD: return step("load", event.cpu, event.where, event.value);
  case XEN_CATALYST_FLUSH: return step("flush", event.cpu, event.where, event.value);
  case XEN_CATALYST_SCRUB: return step("flush", event.cpu, event.where, PAGE_LINES);
  case XEN_CATALYST_WBINVD: return step("flush-all", event.cpu, 0, 0);
  case XEN_CATALYST_PINNED: add_to_pool(event.where); // Falls through.
  case XEN_CATALYST_LEND: return step("expect", 0, event.where, PAGE_LINES);
  case XEN_CATALYST_RECLAIM:
    step("flush", event.cpu, event.where, PAGE_LINES);
    return step("load", event.cpu, event.where, PAGE_LINES);
  default: fail("every event is of a known kind");
  }
}

void print_trace(void) {
  uint32_t previous = 0;
  for (long i = 0; read_event(i); i++) {
    const bool is_relied_on = event.kind == XEN_CATALYST_PINNED || event.kind == XEN_CATALYST_LEND;
    if (is_relied_on && event.kind != previous) thrash();
    translate();
    previous = event.kind;
  }
  thrash();
  for (long i = 0; i < pool_pages; i++) step("expect", 0, pool[i], PAGE_LINES);
  step("end", steps, 0, 0);
}
