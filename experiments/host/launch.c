/* launch SECONDS COUNT DIRECTORY ARGUMENT... [COUNT DIRECTORY ARGUMENT...]...
 *
 * Starts each program, which is the file `program` of its directory, and ends them all when the
 * first ends, when the time is up, or when nobody reads this program's output any more. The last
 * line on standard error is "ended INDEX STATUS TICKS NANOSECONDS". */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "leaklab.h"

#define MOST_PROGRAMS 16

static uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int ended[2]; /* A pipe that turns SIGCHLD into something to poll. */
static void on_child(int number) { (void)!write(ended[1], &number, 1); }

/* Output goes to a file while it runs, because a reader that woke for each sample would be noise.
 */
static pid_t start(char **words, long count, int output) {
  const pid_t parent = getpid(), child = fork();
  if (child < 0) leaklab_fail("cannot start a program");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent || chdir(words[0]) != 0 || dup2(output, STDOUT_FILENO) < 0) _exit(126);
  words[count + 1] = NULL;
  execv("program", words + 1);
  perror("cannot run the program");
  _exit(126);
}

int main(int argc, char **argv) {
  const int output = open("output", O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (argc < 2 || output < 0 || pipe(ended) != 0) leaklab_fail("cannot set up the launch");
  signal(SIGCHLD, on_child);

  const uint64_t first_tick = leaklab_timer(), began = nanoseconds();
  const uint64_t deadline = began + (uint64_t)(strtod(argv[1], NULL) * 1e9);
  pid_t children[MOST_PROGRAMS];
  int count = 0;
  for (char **next = argv + 2; *next != NULL && count < MOST_PROGRAMS; count++) {
    const long words = strtol(*next, NULL, 10);
    children[count] = start(next + 1, words, output);
    next += words + 2;
  }

  int status = 0;
  pid_t first = 0;
  struct pollfd events[] = {{STDOUT_FILENO, 0, 0}, {ended[0], POLLIN, 0}};
  while ((first = waitpid(-1, &status, WNOHANG)) == 0 && !events[0].revents &&
         nanoseconds() < deadline)
    poll(events, 2, 200);
  const uint64_t ticks = leaklab_timer() - first_tick, elapsed = nanoseconds() - began;

  int index = -1;
  for (int i = 0; i < count; i++)
    if (children[i] == first)
      index = i;
    else
      kill(children[i], SIGKILL);
  while (wait(NULL) > 0) continue;

  static char buffer[1 << 16];
  ssize_t size;
  for (off_t at = 0; (size = pread(output, buffer, sizeof buffer, at)) > 0; at += size)
    fwrite(buffer, 1, (size_t)size, stdout);
  fprintf(stderr, "\nended %d %d %llu %llu\n", index,
          WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          (unsigned long long)ticks, (unsigned long long)elapsed);
  return 0;
}
