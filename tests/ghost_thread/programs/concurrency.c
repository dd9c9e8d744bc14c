// The public calls from several threads, and across fork.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "harness.h"

enum { THREADS = 3, ROUNDS = 20 };
static uint32_t sbox[256];
static int shared;
static atomic_bool finished;

static int add(void) { return GT_add(sbox, 256, sizeof *sbox, false, 0); }

static void in_threads(void *(*body)(void *), void (*meanwhile)(void)) {
  pthread_t threads[THREADS];
  for (int index = 0; index < THREADS; index++)
    EXPECT(pthread_create(&threads[index], NULL, body, NULL) == 0);
  meanwhile();
  finished = true;
  for (int index = 0; index < THREADS; index++) EXPECT(pthread_join(threads[index], NULL) == 0);
}

static void *share_and_churn(void *unused) {
  for (int round = 0; round < ROUNDS; round++) {
    EXPECT(GT_unpause(shared) == GT_OK && flows(shared) && GT_pause(shared) == GT_OK);
    const int own = add();
    EXPECT(own > 0 && GT_stop(own) == GT_OK);
  }
  return unused;
}

static void write_region(void) {
  for (uint32_t index = 0; index < 256; index++) sbox[index] = index;
}

static void one_threads_pause_does_not_uncover_another(void) {
  shared = add();
  EXPECT(GT_pause(shared) == GT_OK);
  in_threads(share_and_churn, write_region);
  EXPECT(GT_stop(shared) == GT_OK);
}

static void *toggle(void *unused) {
  while (!finished) {
    const int woken = GT_unpause(shared), paused = GT_pause(shared);
    EXPECT(woken == GT_OK || (woken == GT_ERROR_ID && paused == GT_ERROR_ID));
    usleep(100);
  }
  return unused;
}

static void stop_shared(void) { EXPECT(flows(shared) && GT_stop(shared) == GT_OK); }

static void stop_may_race_with_pause_and_unpause(void) {
  shared = add();
  EXPECT(GT_pause(shared) == GT_OK);
  in_threads(toggle, stop_shared);
}

static void fork_and_revive(void) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(SECONDS_ALLOWED);
    EXPECT(counters_of(shared).loads == 0);
#ifndef __SANITIZE_THREAD__ // which cannot start a thread in the child of a threaded process
    EXPECT(GT_unpause(shared) == GT_OK && flows(shared) && GT_stop(add()) == GT_OK);
#endif
    EXPECT(GT_stop(shared) == GT_OK);
    _exit(0);
  }
  int status = 1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void a_child_gets_its_own_thread_and_leaves_the_parents(void) {
  shared = add();
  fork_and_revive();
  EXPECT(flows(shared) && GT_stop(shared) == GT_OK);
}

static void fork_often(void) {
  for (int round = 0; round < ROUNDS; round++) fork_and_revive();
}

static void fork_is_safe_while_other_threads_hold_the_locks(void) {
  shared = add();
  EXPECT(GT_pause(shared) == GT_OK);
  in_threads(toggle, fork_often);
  EXPECT(GT_stop(shared) == GT_OK);
}

// The signal would end the process if the noise thread took it.
static void signals_are_left_to_the_program(void) {
  const int id = add();
  sigset_t user;
  sigemptyset(&user);
  sigaddset(&user, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &user, NULL);
  kill(getpid(), SIGUSR1);
  int number = 0;
  EXPECT(flows(id) && sigwait(&user, &number) == 0 && number == SIGUSR1);
  EXPECT(GT_stop(id) == GT_OK);
}

MAIN(CASE(one_threads_pause_does_not_uncover_another), CASE(stop_may_race_with_pause_and_unpause),
     CASE(a_child_gets_its_own_thread_and_leaves_the_parents),
     CASE(fork_is_safe_while_other_threads_hold_the_locks), CASE(signals_are_left_to_the_program))
