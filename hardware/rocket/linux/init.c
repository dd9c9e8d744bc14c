// Linux's first process. It takes a job from the host, makes its files, starts its programs, and
// ends the run when one of them ends. targets/rocket/linux/job.py writes the job.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

enum { MOST_PROGRAMS = 16, PIECE = 1 << 16, FAILED_TO_START = 127 };

struct job {
  uint64_t for_the_sbi_layer[2];
  uint64_t size; // With this header.
  uint64_t takes_turns;
};

// A path and then data follow, each padded to a multiple of 8 bytes.
struct step {
  enum { FOLDER, FILE_OF_DATA, LINK_TO_DATA, PROGRAM } kind;
  uint32_t path_size;
  uint64_t size;
};

static pid_t programs[MOST_PROGRAMS];
static int started;

__attribute__((noreturn)) static void finish(int program, int status) {
  ioctl(STDOUT_FILENO, BENCH_FINISH, program << 8 | status);
  abort();
}

static long must(long result, const char *what) {
  if (result >= 0) return result;
  dprintf(STDERR_FILENO, "%s: %s\n", what, strerror(errno));
  finish(0, FAILED_TO_START);
}

static const struct job *map_job(long address, size_t size) {
  const int memory = (int)must(open("/dev/mem", O_RDONLY | O_CLOEXEC), "/dev/mem");
  const struct job *job = mmap(NULL, size, PROT_READ, MAP_SHARED, memory, address);
  must(job == MAP_FAILED ? -1 : 0, "the job");
  return job;
}

// In pieces, so that the watchdog sees progress.
static void make_file(const char *path, const char *data, size_t size) {
  const int file = (int)must(open(path, O_WRONLY | O_CREAT, 0777), path);
  for (size_t done = 0; done < size;)
    done += must(write(file, data + done, size - done < PIECE ? size - done : PIECE), path);
  close(file);
}

// Under the fair scheduler a yield need not let the other program run.
static void set_priority(int priority) {
  const struct sched_param parameter = {.sched_priority = priority};
  must(syscall(SYS_sched_setscheduler, 0, SCHED_RR, &parameter), "SCHED_RR");
}

// `words` are the program's file and then its arguments, each ending in a zero byte.
static void start(const char *folder, const char *words, size_t size, int takes_turns) {
  const char **arguments = (const char **)calloc(size + 1, sizeof *arguments), **next = arguments;
  for (const char *word = words; word < words + size; word += strlen(word) + 1) *next++ = word;
  must(chdir(folder), folder);
  if (started == 0) prctl(PR_TASK_PERF_EVENTS_ENABLE); // For a program that marks no region.
  const pid_t child = (pid_t)must(fork(), "fork");
  if (child == 0) {
    if (takes_turns) set_priority(1);
    // NOLINTNEXTLINE(*NonNullParamChecker): there is always a first word
    must(execve(arguments[0], (char **)arguments + 1, (char *[]){NULL}), "execve");
  }
  programs[started++] = child;
  free((void *)arguments);
}

static void follow(const struct job *job) {
  if (job->takes_turns) set_priority(2);
  for (const char *at = (const char *)(job + 1); at < (const char *)job + job->size;) {
    const struct step *step = (const struct step *)at;
    const char *path = (const char *)(step + 1), *data = path + (step->path_size + 7 & -8UL);
    switch (step->kind) {
    case FOLDER: must(mkdir(path, 0777), path); break;
    case FILE_OF_DATA: make_file(path, data, step->size); break;
    case LINK_TO_DATA: must(link(data, path), path); break;
    case PROGRAM: start(path, data, step->size, (int)job->takes_turns); break;
    }
    at = data + (step->size + 7 & -8UL);
  }
}

int main(void) {
  open("/dev/null", O_RDONLY);
  open("/dev/output", O_WRONLY);
  open("/dev/errors", O_WRONLY);
  must(mount("proc", "/proc", "proc", 0, NULL), "/proc");
  const uint32_t address = ioctl(STDOUT_FILENO, BENCH_TAKE_JOB, 0);
  follow(map_job(address, map_job(address, sizeof(struct job))->size));
  for (;;) {
    int status = 0;
    const pid_t ended = (pid_t)must(wait(&status), "wait");
    for (int program = 0; program < started; program++) {
      if (programs[program] != ended) continue;
      if (WIFEXITED(status)) finish(program, WEXITSTATUS(status));
      dprintf(STDERR_FILENO, "%s\n", strsignal(WTERMSIG(status)));
      finish(program, 128 + WTERMSIG(status));
    }
  }
}
