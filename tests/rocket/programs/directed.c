// FaSe's rules, on bare RTL. It sends one frame of text for each finding.
#include "device.h"

enum { LINE = 64, MISS = 20, WAYS = 8, SETS = 64, RETURN = 0x8082 };
enum state { MODIFIED, EXCLUSIVE, SHARED, INVALID };

// Well past this program. Its own data is in the low sets, and these lines are not.
#define MEMORY ((volatile uint64_t *)0x80100000)
#define FRESH() (MEMORY + (++lines_used * SETS + 48) * (LINE / 8))
static uint64_t lines_used;

#define REPORT(name, value) report(name "=", sizeof(name), value)
static void report(const char *name, size_t size, uint64_t value) {
  char digits[8];
  for (int i = 6; i >= 0; i--, value /= 10) digits[i] = (char)('0' + value % 10);
  digits[7] = ' ';
  send_frame(FRAME_OUTPUT, name, size);
  send_frame(FRAME_OUTPUT, digits, sizeof digits);
}

// Out of line, so that the instruction cache is warm.
__attribute__((noinline, aligned(64))) static uint64_t time_load(volatile uint64_t *line) {
  const uint64_t start = READ_CSR(mcycle);
  (void)*line;
  __asm__ volatile("fence");
  return READ_CSR(mcycle) - start;
}

__attribute__((noinline, aligned(64))) static uint64_t time_store(volatile uint64_t *line) {
  const uint64_t start = READ_CSR(mcycle);
  *line = 0;
  __asm__ volatile("fence");
  return READ_CSR(mcycle) - start;
}

__attribute__((noinline, aligned(64))) static uint64_t time_flush(void) {
  const uint64_t start = READ_CSR(mcycle);
  scflush();
  return READ_CSR(mcycle) - start;
}

static void empty_cache(void) {
  WRITE_CSR(CSR_FLUSH_CONFIG, 0);
  scflush();
  scflush();
}

static volatile uint64_t *line_in(enum state state) {
  volatile uint64_t *line = FRESH();
  empty_cache();
  if (state == MODIFIED || state == SHARED) *line = RETURN;
  if (state == EXCLUSIVE) (void)*line;
  // The only other reader is the instruction cache.
  if (state == SHARED) __asm__ volatile("fence.i; jalr %0" ::"r"(line) : "ra", "memory");
  return line;
}

// A row of Fig. 5b, as three digits: the line can be written at once before the flush; it is
// cached after it; it still holds what was stored. A first flush clears the bit.
static uint64_t row(enum state state, bool bit) {
  volatile uint64_t *line = line_in(state);
  if (!bit) scflush();
  const bool writable = time_store(line) < MISS;
  line = line_in(state);
  if (!bit) scflush();
  scflush();
  const bool stays = time_load(line) < MISS;
  return 100 * writable + 10 * stays +
         (*line == (state == MODIFIED || state == SHARED ? RETURN : 0));
}

static bool a_hit_sets_the_bit(void) {
  volatile uint64_t *line = line_in(EXCLUSIVE);
  scflush();
  (void)*line;
  scflush();
  return time_load(line) < MISS;
}

// Whether a line that was last touched before the previous flush outlives one under CLSF.
static bool outlives_clsf(bool critical_hit, bool critical_miss) {
  volatile uint64_t *old = line_in(EXCLUSIVE), *own = old + 8;
  WRITE_CSR(CSR_FLUSH_CONFIG, CLSF_ENABLE);
  scflush();
  (void)*own;
  // One statement, so that the compiler puts no access of its own in between.
  __asm__ volatile("csrwi 0x800, 1; beqz %0, 1f; ld zero, (%0); 1: csrwi 0x800, 0" ::"r"(
                       critical_hit    ? own
                       : critical_miss ? own + 8
                                       : NULL)
                   : "memory");
  scflush();
  return time_load(old) < MISS;
}

static uint64_t flush_time(int dirty_ways, uint64_t config) {
  empty_cache();
  for (long i = 0; i < (long)dirty_ways * SETS; i++) MEMORY[i * (LINE / 8)] = 1;
  scflush();
  WRITE_CSR(CSR_FLUSH_CONFIG, config);
  return time_flush();
}

int main(void) {
  time_load(FRESH()), time_store(FRESH()), time_flush(), row(SHARED, 1); // To warm up.
  REPORT("M1", row(MODIFIED, 1)), REPORT("M0", row(MODIFIED, 0));
  REPORT("E1", row(EXCLUSIVE, 1)), REPORT("E0", row(EXCLUSIVE, 0));
  REPORT("S1", row(SHARED, 1)), REPORT("S0", row(SHARED, 0));
  REPORT("I1", row(INVALID, 1)), REPORT("I0", row(INVALID, 0));
  REPORT("hit_sets_bit", a_hit_sets_the_bit());
  REPORT("quiet", outlives_clsf(0, 0));
  REPORT("critical_hit", outlives_clsf(1, 0)), REPORT("critical_miss", outlives_clsf(0, 1));
  REPORT("clean", flush_time(0, 0)), REPORT("dirty", flush_time(WAYS, 0));
  REPORT("skipped", flush_time(WAYS, CLSF_ENABLE));
  REPORT("padded_clean", flush_time(0, 20000)), REPORT("padded_dirty", flush_time(WAYS, 20000));
  REPORT("padded_some", flush_time(1, 20000));
  REPORT("miss", time_load(FRESH())),
      REPORT("hit", time_load(MEMORY + (lines_used * SETS + 48) * 8));
  halt();
}
