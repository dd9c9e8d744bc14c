// Runs the one case that the command line names. Tests wait for events, never for a set time.
#ifndef GT_TEST_HARNESS_H
#define GT_TEST_HARNESS_H

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ghost_thread.h"

enum { SKIPPED = 77, SECONDS_ALLOWED = 30 };

#define EXPECT(condition) expect((condition), #condition, __LINE__)
// The alarm ends a wait that would never end.
#define EVENTUALLY(condition)                                                                      \
  while (!(condition)) usleep(500)
#define CASE(name) {#name, name}

typedef struct test_case {
  const char *name;
  void (*run)(void);
} test_case;

static inline void expect(bool holds, const char *text, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: expected %s\n", line, text);
  _exit(1);
}

static inline GT_counters counters_of(int id) {
  GT_counters counters;
  EXPECT(GT_read_counters(id, &counters) == GT_OK);
  return counters;
}

static inline bool flows(int id) {
  const uint64_t loads = counters_of(id).loads;
  EVENTUALLY(counters_of(id).loads > loads);
  return true;
}

static inline int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (tasks == NULL) _exit(SKIPPED);
  int count = 0;
  for (const struct dirent *task = readdir(tasks); task != NULL; task = readdir(tasks))
    count += task->d_name[0] != '.';
  closedir(tasks);
  return count;
}

static inline int run_case(const test_case *cases, size_t count, int argc, char **argv) {
  alarm(SECONDS_ALLOWED);
  for (size_t index = 0; argc == 2 && index < count; index++) {
    if (strcmp(argv[1], cases[index].name) != 0) continue;
    cases[index].run();
    return 0;
  }
  return 2;
}

#define MAIN(...)                                                                                  \
  int main(int argc, char **argv) {                                                                \
    static const test_case cases[] = {__VA_ARGS__};                                                \
    return run_case(cases, sizeof cases / sizeof *cases, argc, argv);                              \
  }

#endif
