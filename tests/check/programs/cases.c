// Small programs for `leaklab check`, chosen by name. Tests find lines by their "mark:" comments.
#include <leaklab_check.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CASE __attribute__((noinline)) static void

const uint32_t sbox[256] = {3, 1, 4, 1, 5};
uint16_t counts[256];
static unsigned char key[16] = {200, 7};
static volatile uint32_t sink;

CASE lookup(void) { sink = sbox[key[0]]; } // mark:lookup

CASE store(void) { counts[key[0]] = 1; } // mark:store

CASE branch(void) {
  if (key[1] & 1) puts("odd"); // mark:branch
}

CASE indirect(void) {
  void (*target)(void) = store;
  LEAKLAB_PUBLIC(key, sizeof key);
  LEAKLAB_SECRET((void *)&target, sizeof target);
  target(); // mark:indirect
  sink = 0;
}

CASE heap(void) {
  volatile uint64_t *powers = calloc(256, sizeof *powers); // mark:allocation
  if (powers != NULL) sink = (uint32_t)powers[key[0]];
  free((void *)powers);
}

CASE stack(void) {
  volatile unsigned char local[256] = {0};
  sink = local[key[0]];
}

CASE in_libc(void) {
  static const unsigned char guess[16] = {200, 8};
  int (*volatile compare)(const void *, const void *, size_t) = memcmp;
  sink = (uint32_t)compare(key, guess, sizeof key); // mark:in_libc
}

CASE constant_time(void) {
  uint32_t selected = 0;
  for (uint32_t index = 0; index < 256; index++)
    selected |= sbox[index] & -(((index ^ key[0]) - 1) >> 31);
  sink = selected;
  puts("the program's own output");
}

CASE declassified(void) {
  LEAKLAB_PUBLIC(key, 1);
  lookup();
}

CASE half_declassified(void) {
  declassified();
  branch();
}

static void *thread_main(void *unused) {
  lookup();
  return unused;
}

CASE threaded(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, thread_main, NULL) == 0) pthread_join(thread, NULL);
}

static void in_child(void (*body)(void)) {
  if (fork() == 0) {
    body();
    _exit(0);
  }
  wait(NULL);
}

CASE forked(void) { in_child(lookup); }

static void on_signal(int number) { sink = sbox[key[0]] + (uint32_t)number; }

CASE signalled(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
  raise(SIGUSR1);
}

CASE uninitialised(void) {
  void *(*volatile allocate)(size_t) = malloc;
  unsigned char *junk = allocate(1);
  // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): the case under test
  if (junk != NULL) sink = sbox[*junk];
  free(junk);
}

CASE crash(void) { raise(SIGSEGV); }
CASE child_crash(void) { in_child(crash); }
CASE fail(void) { exit(7); }
CASE replaced(void) { execl("/bin/true", "true", (char *)NULL); }
CASE hang(void) { sleep(30); }

CASE leak_then_crash(void) {
  lookup();
  crash();
}

#define ENTRY(name) {#name, name}
static const struct {
  const char *name;
  void (*run)(void);
} cases[] = {ENTRY(lookup),       ENTRY(store),
             ENTRY(branch),       ENTRY(indirect),
             ENTRY(heap),         ENTRY(stack),
             ENTRY(in_libc),      ENTRY(constant_time),
             ENTRY(declassified), ENTRY(half_declassified),
             ENTRY(threaded),     ENTRY(forked),
             ENTRY(signalled),    ENTRY(uninitialised),
             ENTRY(crash),        ENTRY(child_crash),
             ENTRY(fail),         ENTRY(replaced),
             ENTRY(hang),         ENTRY(leak_then_crash)};

int main(int argc, char **argv) {
  if (argc < 2) return 0; // marks nothing
  LEAKLAB_SECRET(key, sizeof key);
  for (int argument = 1; argument < argc; argument++)
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++)
      if (strcmp(argv[argument], cases[index].name) == 0) cases[index].run();
  return 0;
}
