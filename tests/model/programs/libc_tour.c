/* Uses the C library as ordinary programs do. Its output depends on no timing. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
  if (!(condition)) printf("failed: %s\n", #condition), exit(1)

static void numbers(void) {
  volatile double x = 0.1;
  for (int i = 0; i < 8; i++) {
    printf("%a %a %a %Lg\n", sin(x), exp(x), (double)powf((float)x, 1.5F), (long double)x / 3);
    x = x * 2.7 + 0.3;
  }
  fesetround(FE_UPWARD);
  printf("%a %ld %d\n", 1 / x, lrint(x), fetestexcept(FE_INEXACT) != 0);
  fesetround(FE_TONEAREST);
}

static void memory(void) {
  char *bytes = NULL;
  for (size_t size = 16; size < 8000000; size *= 3) {
    char *grown = realloc(bytes, size);
    REQUIRE(grown != NULL);
    memset(grown + (bytes ? size / 3 : 0), (int)(size % 100), size - (bytes ? size / 3 : 0));
    bytes = grown;
  }
  printf("%d %d %d\n", bytes[0], bytes[5000], bytes[2000000]);
  free(bytes);
}

static void files(void) {
  REQUIRE(mkdir("made", 0700) == 0);
  FILE *file = fopen("made/a", "w+");
  REQUIRE(file != NULL);
  fprintf(file, "one two three");
  REQUIRE(fseek(file, 4, SEEK_SET) == 0);
  char word[8] = "";
  REQUIRE(fscanf(file, "%7s", word) == 1);
  char *mapped = mmap(NULL, 13, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
  mapped[0] = 'O';
  REQUIRE(pread(fileno(file), word + 3, 3, 0) == 3);
  fclose(file);
  struct stat status;
  REQUIRE(rename("made/a", "made/b") == 0 && stat("made/b", &status) == 0);
  printf("%s %ld %d\n", word, (long)status.st_size,
         open("made/a", O_RDONLY) < 0 && errno == ENOENT);
  DIR *folder = opendir("made");
  REQUIRE(folder != NULL);
  for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
    if (entry->d_name[0] != '.') puts(entry->d_name);
  closedir(folder);
  REQUIRE(unlink("made/b") == 0 && rmdir("made") == 0);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static _Thread_local long own;
static long locked, atomic, turn;

static void *work(void *argument) {
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < 20000; i++) {
    own += (long)argument;
    __atomic_fetch_add(&atomic, 1, __ATOMIC_RELAXED);
    pthread_mutex_lock(&lock);
    locked++;
    pthread_mutex_unlock(&lock);
  }
  pthread_mutex_lock(&lock);
  while (turn != (long)argument) pthread_cond_wait(&changed, &lock);
  printf("thread %ld\n", turn++);
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  return (void *)own;
}

static void threads(void) {
  pthread_t all[4];
  pthread_barrier_init(&barrier, NULL, 4);
  for (long i = 0; i < 4; i++) REQUIRE(pthread_create(&all[i], NULL, work, (void *)(3 - i)) == 0);
  long sum = 0;
  for (int i = 0; i < 4; i++) {
    void *part;
    pthread_join(all[i], &part);
    sum += (long)part;
  }
  sem_t never;
  sem_init(&never, 0, 0);
  struct timespec soon;
  clock_gettime(CLOCK_REALTIME, &soon);
  usleep(100);
  printf("%ld %ld %ld %d\n", sum, locked, atomic,
         sem_timedwait(&never, &soon) && errno == ETIMEDOUT);
}

static void processes(void) {
  static volatile int copied = 1;
  volatile int *shared = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int ends[2], status;
  REQUIRE(pipe(ends) == 0 && fflush(stdout) == 0);
  if (fork() == 0) {
    copied = *shared = 2;
    _exit(write(ends[1], "child", 6) == 6 ? 42 : 1);
  }
  close(ends[1]);
  char text[8];
  REQUIRE(read(ends[0], text, 8) == 6 && read(ends[0], text + 6, 1) == 0 && wait(&status) > 0);
  printf("%s %d %d %d\n", text, WEXITSTATUS(status), copied, *shared);
}

static sigjmp_buf escape;
static void on_signal(int number) { siglongjmp(escape, number); } // NOLINT: safe after these faults

static void signals(void) {
  signal(SIGUSR1, on_signal);
  signal(SIGSEGV, on_signal);
  volatile char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int number = sigsetjmp(escape, 1);
  printf("signal %d\n", number);
  if (number == 0) raise(SIGUSR1);
  if (number == SIGUSR1) *page = 1;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) printf("[%s]\n", argv[i]);
  for (int letter; (letter = getchar()) != EOF;) putchar(letter);
  numbers();
  memory();
  files();
  threads();
  processes();
  signals();
  fputs("done\n", stderr);
  return 7;
}
