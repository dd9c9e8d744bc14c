// In dom0: says whether Xen offers secure pages, and confirms that they stay in the LLC.
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "hypercall.h"

enum { CONFIRMED, NOT_CONFIRMED, USAGE };
enum { SECONDS = 2, LINE = 64, THRASHED = 128 << 20 }; // Twice the largest inclusive LLC with CAT.

static struct xen_catalyst_status status;

static void require_pages(long result) {
  if (result == 0 && status.why_not[0] == '\0') return;
  if (result == 0)
    printf("Xen offers no secure pages: %s\n", status.why_not);
  else if (result == -ENOSYS)
    puts("this Xen has no CATalyst; install it with the Ansible role catalyst_xen");
  else
    printf("cannot ask Xen (%s); run this as root, in dom0\n", strerror((int)-result));
  exit(NOT_CONFIRMED);
}

static void describe(void) {
  printf("%u secure pages in %u ways%s; %u frames did not fit\n", status.pool, status.ways,
         status.emulated ? " (EMULATED: they protect nothing)" : "", status.rejected);
  printf("%u are lent, at most %u to a domain; %u wait to be pinned again\n", status.held,
         status.quota, status.released);
  printf("%u checks have found %u secure lines out of the LLC\n", status.checks, status.missed);
  printf("whole-cache flushes: %u of guests dropped, %u of Xen's own\n", status.dropped_flushes,
         status.own_flushes);
}

static void idle(void) { sleep(SECONDS); }

static void thrash(void) {
  volatile char *memory = malloc(THRASHED);
  if (memory == NULL) {
    puts("dom0 needs 128 MiB of free memory for this");
    exit(NOT_CONFIRMED);
  }
  for (const time_t start = time(NULL); time(NULL) - start < SECONDS;)
    for (long at = 0; at < THRASHED; at += LINE) memory[at] = 1;
  free((void *)memory);
}

// A flush by Xen is followed by a new pinning, which would hide what the trial did.
static bool stays_pinned(const char *name, void (*trial)(void)) {
  const struct xen_catalyst_status before = status;
  trial();
  require_pages(catalyst_check(&status));
  const uint32_t missed = status.missed - before.missed;
  const bool flushed = status.own_flushes != before.own_flushes;
  printf("after %s: %u of %u secure lines missed the LLC%s\n", name, missed, status.pool * LINE,
         flushed ? ", but Xen flushed the whole cache meanwhile" : "");
  return missed == 0 && !flushed;
}

static int confirm(bool allows_emulation) {
  if (status.emulated && !allows_emulation) {
    puts("not confirmed: the registers are emulated; boot with catalyst=on");
    return NOT_CONFIRMED;
  }
  const bool idling = stays_pinned("idling", idle);
  if (!stays_pinned("thrashing the LLC", thrash) || !idling) {
    puts("not confirmed");
    return NOT_CONFIRMED;
  }
  puts(status.emulated ? "passed, but only in the emulation" : "confirmed");
  return CONFIRMED;
}

int main(int argc, char **argv) {
  const bool allows_emulation = argc == 3 && strcmp(argv[2], "--allow-emulation") == 0;
  const bool confirms = (argc == 2 || allows_emulation) && strcmp(argv[1], "confirm") == 0;
  if (!confirms && (argc != 2 || strcmp(argv[1], "status") != 0)) {
    fputs("usage: catalyst-xen status | confirm [--allow-emulation]\n", stderr);
    return USAGE;
  }
  require_pages(catalyst_status(&status));
  describe();
  return confirms ? confirm(allows_emulation) : CONFIRMED;
}
