#define _GNU_SOURCE
#include "guest.h"

#include <errno.h>
#include <fcntl.h>
#include <prefence.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Shared with every process that a check starts.
static struct {
  _Atomic long observations, failures;
  const char *_Atomic what;
} *tally;

void mount_file_systems(void) {
  mkdir("/sys", 0755);
  mount("sysfs", "/sys", "sysfs", 0, NULL);
  mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
  mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);
}

long read_number(const char *path) {
  char text[32] = "";
  const int file = open(path, O_RDONLY);
  if (file < 0) return -1;
  const ssize_t size = read(file, text, sizeof text - 1);
  close(file);
  return size > 0 ? strtol(text, NULL, 10) : -1;
}

bool write_text(const char *path, const char *text) {
  const int file = open(path, O_WRONLY);
  if (file < 0) return false;
  const bool whole = write(file, text, strlen(text)) == (ssize_t)strlen(text);
  close(file);
  return whole;
}

void pin(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) observe(false, "a CPU can be chosen");
}

int set_flag(unsigned long value) {
  return prctl(PR_SET_PREFENCE, value, 0UL, 0UL, 0UL) == 0 ? 0 : errno;
}

bool is_off(void) { return read_number(REGISTER) == (FIRMWARE | MASK); }

void observe(bool held, const char *what) {
  tally->observations++;
  if (!held && tally->failures++ == 0) tally->what = what;
}

void run_check(const char *name, void (*check)(void)) {
  tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) {
    pin(0);
    check();
    _exit(0);
  }
  for (int status; wait(&status) > 0;)
    if (status != 0) observe(false, "every process ends well");
  if (tally->failures != 0)
    printf("not ok %s: %s (%ld of %ld)\n", name, tally->what, tally->failures, tally->observations);
  else
    printf("ok %s %ld\n", name, tally->observations);
  fflush(stdout);
}
