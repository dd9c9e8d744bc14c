// The public calls, seen from one thread.
#define _GNU_SOURCE
#include <sys/mman.h>
#include <time.h>

#include "harness.h"

enum { PAGES = 32 };
static uint32_t sbox[256];

static size_t page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

// Readable pages between two that crash a stray load.
static char *guarded_pages(size_t pages) {
  char *all = mmap(NULL, (pages + 2) * page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(all != MAP_FAILED);
  EXPECT(mprotect(all + page_bytes(), pages * page_bytes(), PROT_READ) == 0);
  return all + page_bytes();
}

static int resident_pages(char *start) {
  unsigned char resident[PAGES];
  EXPECT(mincore(start, PAGES * page_bytes(), resident) == 0);
  int count = 0;
  for (int page = 0; page < PAGES; page++) count += resident[page] & 1;
  return count;
}

static void add_and_unpause_return_with_noise_flowing(void) {
  const int id = GT_add(sbox, 256, sizeof *sbox, false, 0);
  EXPECT(id > 0 && counters_of(id).loads > 0);
  for (int round = 0; round < 20; round++) {
    EXPECT(GT_pause(id) == GT_OK);
    const uint64_t before = counters_of(id).loads;
    EXPECT(GT_unpause(id) == GT_OK);
    EXPECT(GT_pause(id) == GT_OK); // at once: a thread that had not started would never load
    EXPECT(counters_of(id).loads > before);
    EXPECT(GT_unpause(id) == GT_OK);
  }
  EXPECT(GT_stop(id) == GT_OK);
}

static void a_paused_thread_sleeps(void) {
  const int id = GT_add(sbox, 256, sizeof *sbox, false, 0);
  EXPECT(GT_pause(id) == GT_OK);
  const GT_counters before = counters_of(id);
  const clock_t start = clock();
  usleep(200000);
  EXPECT(clock() - start < CLOCKS_PER_SEC / 20);
  EXPECT(counters_of(id).loads == before.loads && counters_of(id).active_ns == before.active_ns);
}

// The kernel is the witness: a dropped page comes back only if something reads it.
static void every_source_reads_all_of_the_region_and_no_more(void) {
  for (int source = GT_SOURCE_TABLE; source <= GT_SOURCE_RDRAND; source++) {
    char *pages = guarded_pages(PAGES);
    GT_options options = GT_default_options();
    options.source = (GT_source)source;
    const int id = GT_add_with(pages + 17, PAGES * page_bytes() - 17, &options);
    if (source == GT_SOURCE_RDRAND && id == GT_ERROR_UNSUPPORTED) continue;
    EXPECT(GT_pause(id) == GT_OK);
    const uint64_t loads = counters_of(id).loads;
    EXPECT(madvise(pages, PAGES * page_bytes(), MADV_DONTNEED) == 0);
    EXPECT(resident_pages(pages) == 0);
    EXPECT(GT_unpause(id) == GT_OK);
    EVENTUALLY(counters_of(id).loads > loads + 50000);
    EXPECT(resident_pages(pages) == PAGES);
    EXPECT(GT_stop(id) == GT_OK);
    EXPECT(munmap(pages, PAGES * page_bytes()) == 0);
  }
}

static void noise_goes_on_until_every_hold_is_given_back(void) {
  const int id = GT_add(sbox, 256, sizeof *sbox, false, 0);
  EXPECT(GT_unpause(id) == GT_OK && GT_pause(id) == GT_OK && flows(id));
  EXPECT(GT_pause(id) == GT_OK && GT_pause(id) == GT_OK); // a spare pause runs up no debt
  EXPECT(GT_unpause(id) == GT_OK && flows(id));
}

static void a_stopped_id_does_not_reach_its_successor(void) {
  const int threads = thread_count();
  const int old = GT_add(sbox, 256, sizeof *sbox, false, 0);
  EXPECT(GT_stop(old) == GT_OK);
  EVENTUALLY(thread_count() == threads);
  const int id = GT_add(sbox, 256, sizeof *sbox, false, 0);
  const int bad[] = {old, 0, -1, id + 1, INT32_MAX, INT32_MIN};
  for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
    EXPECT(GT_pause(bad[index]) == GT_ERROR_ID && GT_unpause(bad[index]) == GT_ERROR_ID);
    EXPECT(GT_stop(bad[index]) == GT_ERROR_ID);
  }
  EXPECT(flows(id));
}

static void a_bad_region_is_an_error_and_leaves_no_thread(void) {
  const int threads = thread_count();
  char *pages = guarded_pages(3);
  EXPECT(GT_add(NULL, 1, 1, false, 0) == GT_ERROR_REGION);
  EXPECT(GT_add(sbox, 0, 4, false, 0) == GT_ERROR_REGION);
  EXPECT(GT_add(sbox, 65536, 65537, false, 0) == GT_ERROR_REGION); // 65,536 in 32 bits
  EXPECT(GT_add_with((void *)(UINTPTR_MAX - 8), 64, NULL) == GT_ERROR_REGION);
  EXPECT(GT_add_with(pages, 3 * page_bytes() + 1, NULL) == GT_ERROR_REGION);
  EXPECT(GT_add_with(pages - 1, 64, NULL) == GT_ERROR_REGION);
  EXPECT(mprotect(pages + page_bytes(), page_bytes(), PROT_NONE) == 0);
  EXPECT(GT_add_with(pages, 3 * page_bytes(), NULL) == GT_ERROR_REGION);
  EXPECT(thread_count() == threads);
}

static void bad_options_are_errors_and_leave_no_thread(void) {
  const int threads = thread_count();
  GT_options options = GT_default_options();
  options.pacing = GT_PACING_BURST;
  options.burst_loads = 0;
  EXPECT(GT_add_with(sbox, sizeof sbox, &options) == GT_ERROR_ARGUMENT);
  options = GT_default_options();
  options.realtime = true;
  options.realtime_limit_ms = 0;
  EXPECT(GT_add_with(sbox, sizeof sbox, &options) == GT_ERROR_ARGUMENT);
  options = GT_default_options();
  for (options.core = 1023; options.core <= 1024; options.core++)
    EXPECT(GT_add_with(sbox, sizeof sbox, &options) == GT_ERROR_CORE);
  EVENTUALLY(thread_count() == threads);
}

static void slots_run_out_and_come_back(void) {
  int ids[GT_MAX_THREADS];
  for (int index = 0; index < GT_MAX_THREADS; index++) {
    ids[index] = GT_add(sbox + index % 2, 128, sizeof *sbox, false, 10);
    EXPECT(ids[index] > 0);
  }
  EXPECT(GT_add(sbox, 1, 1, false, 10) == GT_ERROR_RESOURCES);
  EXPECT(GT_stop(ids[7]) == GT_OK && GT_add(sbox, 1, 1, false, 10) > 0);
  EXPECT(flows(ids[6]) && flows(ids[8]));
}

static void a_rate_is_never_exceeded(void) {
  const int id = GT_add(sbox, 256, sizeof *sbox, false, 100000);
  EVENTUALLY(counters_of(id).loads > 2000);
  EXPECT(GT_pause(id) == GT_OK);
  const GT_counters counters = counters_of(id);
  EXPECT(counters.loads <= 1 + counters.active_ns / 10000);
  EXPECT(GT_loads_per_window(&counters, 1e6) <= 100.1);
}

static void a_burst_is_followed_by_a_sleep_that_stop_cuts_short(void) {
  GT_options options = GT_default_options();
  options.pacing = GT_PACING_BURST;
  options.rate = 1; // the next burst is eleven days away
  const int id = GT_add_with(sbox, sizeof sbox, &options);
  EVENTUALLY(counters_of(id).loads > options.burst_loads);
  usleep(20000);
  EXPECT(counters_of(id).loads == 1 + options.burst_loads);
  EXPECT(GT_stop(id) == GT_OK);
}

static void every_error_has_its_own_message(void) {
  for (int error = GT_ERROR_RESOURCES; error < GT_OK; error++)
    for (int other = GT_ERROR_RESOURCES - 1; other <= GT_OK; other++)
      EXPECT(error == other || strcmp(GT_strerror(error), GT_strerror(other)) != 0);
}

MAIN(CASE(add_and_unpause_return_with_noise_flowing), CASE(a_paused_thread_sleeps),
     CASE(every_source_reads_all_of_the_region_and_no_more),
     CASE(noise_goes_on_until_every_hold_is_given_back),
     CASE(a_stopped_id_does_not_reach_its_successor),
     CASE(a_bad_region_is_an_error_and_leaves_no_thread),
     CASE(bad_options_are_errors_and_leave_no_thread), CASE(slots_run_out_and_come_back),
     CASE(a_rate_is_never_exceeded), CASE(a_burst_is_followed_by_a_sleep_that_stop_cuts_short),
     CASE(every_error_has_its_own_message))
