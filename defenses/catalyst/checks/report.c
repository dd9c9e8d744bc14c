#include <stdio.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

#include "checks.h"

static const char *running = "start";
static long observations;

void finish(void) {
  puts("done");
  fflush(stdout);
  tcdrain(STDOUT_FILENO);
  reboot(RB_AUTOBOOT);
  _exit(1);
}

void fail(const char *what) {
  printf("\nnot ok %s: %s\n", running, what);
  finish();
}

void require(bool held, const char *what) {
  observations++;
  if (!held) fail(what);
}

void require_equal(long found, long wanted, const char *what) {
  char text[200];
  snprintf(text, sizeof text, "%s is %ld, not %ld", what, found, wanted);
  require(found == wanted, text);
}

void run_check(const char *name, void (*check)(void)) {
  running = name;
  observations = 0;
  check();
  printf("\nok %s %ld\n", name, observations);
  fflush(stdout);
}
