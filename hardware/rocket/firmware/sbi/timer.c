// The supervisor's timer, and a watchdog that shares its one alarm. Linux cannot mask either.
#include "sbi.h"

enum { SUPERVISOR_TIMER = 1 << 5, TICKS_BETWEEN_CHECKS = 50000 };

static uint64_t wanted = UINT64_MAX, next_check, patience, moved_at, seen;
static const volatile uint64_t *watched = &seen;

static void set_alarm(void) { ALARM = wanted < next_check ? wanted : next_check; }

void watch(const volatile uint64_t *counter) { watched = counter; }

void set_patience(uint64_t cycles) {
  patience = cycles / CYCLES_PER_TICK;
  moved_at = TIME;
  next_check = moved_at + TICKS_BETWEEN_CHECKS;
  set_alarm();
}

void set_timer(uint64_t time) {
  wanted = time;
  __asm__ volatile("csrc mip, %0" ::"r"(SUPERVISOR_TIMER));
  set_alarm();
}

void timer_interrupt(void) {
  const uint64_t now = TIME;
  if (now >= wanted) {
    wanted = UINT64_MAX;
    __asm__ volatile("csrs mip, %0" ::"r"(SUPERVISOR_TIMER));
  }
  if (*watched != seen) {
    seen = *watched;
    moved_at = now;
  }
  if (now - moved_at > patience) fail("Linux hung, or every process slept, at pc");
  next_check = now + TICKS_BETWEEN_CHECKS;
  set_alarm();
}
