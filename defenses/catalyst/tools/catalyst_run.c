// catalyst-run [--ways=N] [--pin=QUOTA] [PROGRAM [ARG...]]
//
// Takes the lowest N ways of the LLC away from resctrl's default group while the program runs. With
// --pin, it pseudo-locks them as the pool of secure pages, of which a process may hold QUOTA.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "resctrl.h"

enum { REFUSED = 125, NOT_STARTED = 127, PAGE = 4096 };

static char group[32], original[TEXT_BYTES], text[TEXT_BYTES];
static int root, to_janitor = -1;
static pid_t janitor;

static void undo_and_exit(int status) {
  flock(root, LOCK_UN);
  if (to_janitor >= 0) {
    close(to_janitor);
    waitpid(janitor, NULL, 0);
  }
  exit(status);
}

static void refuse(const char *why, const char *detail) {
  fprintf(stderr, "%s%s%s\n", why, *detail ? ": " : "", detail);
  undo_and_exit(REFUSED);
}

static void insist(bool done, const char *why) {
  if (done) return;
  const char *cause = strerror(errno);
  resctrl_read("info", "last_cmd_status", text);
  refuse(why, *text && strcmp(text, "ok") != 0 ? text : cause);
}

// It undoes everything when this process ends, even by SIGKILL to its whole group.
static void start_janitor(void) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) refuse("cannot start", strerror(errno));
  janitor = fork();
  if (janitor < 0) refuse("cannot start", strerror(errno));
  if (janitor > 0) {
    close(ends[0]);
    to_janitor = ends[1];
    return;
  }
  setsid();
  close(ends[1]);
  while (read(ends[0], text, 1) < 0 && errno == EINTR) continue;
  flock(root, LOCK_EX);
  resctrl_remove_group(group);
  if (!resctrl_write(".", "schemata", original)) fprintf(stderr, "cannot restore %s\n", original);
  _exit(0);
}

static unsigned long choose_ways(unsigned long ways) {
  const unsigned long all = strtoul(resctrl_read("info/L3", "cbm_mask", text), NULL, 16);
  if (all == 0) refuse("this CPU has no CAT for its LLC, or resctrl is mounted with cdp", "");
  const unsigned long least = strtoul(resctrl_read("info/L3", "min_cbm_bits", text), NULL, 10);
  const unsigned long total = __builtin_popcountl(all);
  if (ways == 0 || ways < least || ways >= total || total - ways < least)
    refuse("the LLC cannot be divided so; a partition's least number of ways is", text);
  const unsigned long mask = (1UL << ways) - 1;
  if ((strtoul(resctrl_read("info/L3", "shareable_bits", text), NULL, 16) & mask) != 0)
    refuse("devices write into some of those ways; their mask is", text);
  return mask;
}

// Returns the number of the first cache.
static long reserve(unsigned long mask) {
  char smaller[TEXT_BYTES] = "L3:", *line = strstr(resctrl_read(".", "schemata", text), "L3:");
  if (line == NULL) refuse("cannot read resctrl's schemata", "");
  snprintf(original, sizeof original, "%.*s", (int)strcspn(line, "\n"), line);
  size_t used = strlen(smaller);
  for (char *next = original + 2; *next != 0 && used < sizeof smaller - 64;) {
    const long cache = strtol(next + 1, &next, 10);
    const unsigned long ways = strtoul(next + 1, &next, 16);
    if ((ways & mask) != mask) refuse("those ways are reserved already", original);
    used += sprintf(smaller + used, "%ld=%lx%s", cache, ways & ~mask, *next ? ";" : "");
  }
  start_janitor();
  insist(resctrl_write(".", "schemata", smaller), "cannot reserve the ways");
  // One letter for each way, the lowest last; 0 is a way that no group uses.
  for (const char *at = resctrl_read("info/L3", "bit_usage", text); (at = strchr(at, '='));) {
    at += strcspn(at, ";");
    if (strspn(at - __builtin_popcountl(mask), "0") < (size_t)__builtin_popcountl(mask))
      refuse("another resctrl group uses those ways", text);
  }
  return strtol(original + 3, NULL, 10);
}

// The kernel checks affinity only when a page is mapped, so the program is confined from the start.
static void confine(char *list) {
  cpu_set_t near, allowed;
  CPU_ZERO(&near);
  for (char *next = list; *next >= '0' && *next <= '9'; next += *next == ',') {
    const long first = strtol(next, &next, 10);
    const long last = *next == '-' ? strtol(next + 1, &next, 10) : first;
    for (long cpu = first; cpu <= last; cpu++) CPU_SET(cpu, &near);
  }
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_AND(&allowed, &allowed, &near);
  if (sched_setaffinity(0, sizeof allowed, &allowed) != 0)
    refuse("none of the allowed CPUs shares the pool's cache, as do", list);
}

static void pin(long cache, unsigned long mask, const char *quota) {
  char line[TEXT_BYTES];
  insist(resctrl_make_group(group), "cannot make a resctrl group");
  insist(resctrl_write(group, "mode", "pseudo-locksetup"), "this CPU cannot pin pages");
  snprintf(line, sizeof line, "L3:%ld=%lx", cache, mask);
  insist(resctrl_write(group, "schemata", line), "cannot pin the pool");
  if (strcmp(resctrl_read(group, "mode", text), "pseudo-locked") != 0)
    refuse("the pool was not pinned; its mode is", text);
  confine(resctrl_read(group, "cpus_list", text));

  const char *size = strchr(resctrl_read(group, "size", text), '=');
  snprintf(line, sizeof line, "%ld", size != NULL ? strtol(size + 1, NULL, 10) / PAGE : 0);
  setenv("CATALYST_PAGES", line, 1);
  const char *devices = getenv("CATALYST_DEVICES");
  snprintf(line, sizeof line, "%s/%s", devices != NULL ? devices : "/dev/pseudo_lock", group);
  setenv("CATALYST_DEVICE", line, 1);
  setenv("CATALYST_QUOTA", quota, 1);
}

static int run(char **command, int folder) {
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // It must not go on without its ways.
    if (fchdir(folder) == 0) execvp(*command, command);
    perror(*command);
    _exit(NOT_STARTED);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return NOT_STARTED;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int main(int argc, char **argv) {
  (void)argc;
  const char *quota = NULL, *mount = getenv("CATALYST_RESCTRL");
  unsigned long ways = 2;
  for (argv++; *argv != NULL && **argv == '-'; argv++) {
    if (strncmp(*argv, "--ways=", 7) == 0)
      ways = strtoul(*argv + 7, NULL, 10);
    else if (strncmp(*argv, "--pin=", 6) == 0)
      quota = *argv + 6;
    else
      refuse("usage: catalyst-run [--ways=N] [--pin=QUOTA] [PROGRAM [ARG...]]", "");
  }
  const int here = open(".", O_PATH | O_CLOEXEC);
  root = open(mount != NULL ? mount : "/sys/fs/resctrl", O_DIRECTORY | O_CLOEXEC);
  if (root < 0 || fchdir(root) != 0 || access("info", F_OK) != 0)
    refuse("resctrl is not mounted; it needs a CPU with CAT, and "
           "`mount -t resctrl resctrl /sys/fs/resctrl`",
           "");
  snprintf(group, sizeof group, "catalyst-%d", (int)getpid());

  flock(root, LOCK_EX);
  const unsigned long mask = choose_ways(ways);
  const long cache = reserve(mask);
  if (quota != NULL) pin(cache, mask, quota);
  flock(root, LOCK_UN);
  undo_and_exit(*argv != NULL ? run(argv, here) : 0);
}
