// The guest's `init`. It prints "ok NAME OBSERVATIONS" or "not ok NAME: WHY" for each check, then
// "done". Given the name of an errno, it checks only that the kernel refuses with that.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <prefence.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

enum { STRESS_TASKS = 8, STRESS_BOUTS = 20, STRESS_ROUNDS = 200 };

static int expected_error;

static void fails_closed(void) {
  EXPECT(set_flag(1) == expected_error);
  EXPECT(prefence_enter() == -expected_error);
  EXPECT(prefence_active() == 0);
}

static void set_and_clear(void) {
  EXPECT(prefence_active() == 0 && read_number(REGISTER) == FIRMWARE);
  EXPECT(set_flag(1) == 0 && set_flag(1) == 0 && prefence_active() == 1 && is_off());
  EXPECT(set_flag(2) == EINVAL && is_off());
  EXPECT(set_flag(0) == 0 && prefence_active() == 0 && read_number(REGISTER) == FIRMWARE);
}

static void keeps_other_bits(void) {
  set_flag(1);
  write_text(REGISTER, "0x20f");
  set_flag(0);
  EXPECT(read_number(REGISTER) == 0x202);
  write_text(REGISTER, "0x102");
}

static void scopes_nest(void) {
  EXPECT(prefence_enter() == 0 && prefence_enter() == 0 && prefence_leave() == 0 && is_off());
  EXPECT(prefence_leave() == 0 && !is_off() && prefence_leave() == -ENOENT);
  EXPECT(set_flag(1) == 0 && prefence_enter() == 0 && prefence_leave() == 0 && is_off());
}

static void inherit(void) {
  set_flag(1);
  if (fork() == 0) {
    pin(OTHER_CORE);
    EXPECT(prefence_active() == 1 && is_off());
    execl("/init", "init", "is-flagged", NULL);
    _exit(1);
  }
  int status = -1;
  wait(&status);
  EXPECT(status == 0);
  EXPECT(set_flag(0) == 0 && read_number(REGISTER) == FIRMWARE);
}

static _Atomic int *shared_number(void) {
  return mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

// Neither task ever sleeps or yields, so only the timer passes the turn.
static void preempt(void) {
  _Atomic int *turn = shared_number();
  const int flagged = fork() == 0;
  set_flag(flagged);
  for (int round = 0; round < 20; round++) {
    while (*turn != flagged) continue;
    EXPECT(is_off() == flagged);
    *turn = !flagged;
  }
}

static void migrate(void) {
  set_flag(1);
  for (int cpu = CPUS - 1; cpu >= 0; cpu--) {
    pin(cpu);
    EXPECT(is_off());
  }
  set_flag(0);
  for (int cpu = 0; cpu < CPUS; cpu++) {
    pin(cpu);
    EXPECT(read_number(REGISTER) == FIRMWARE);
  }
}

// The sibling sets its flag first and clears it, which would put the firmware's value back.
static void siblings_of(int cpu) {
  pin(cpu);
  _Atomic int *step = shared_number();
  if (fork() == 0) {
    pin(cpu ^ SIBLING);
    set_flag(1);
    for (*step = 1; *step != 2;) continue;
    set_flag(0);
    pin(cpu ^ OTHER_CORE);
    EXPECT(read_number(REGISTER) == FIRMWARE);
    *step = 3;
    return;
  }
  while (*step != 1) continue;
  set_flag(1);
  for (*step = 2; *step != 3;) continue;
  EXPECT(is_off());
}

static void siblings(void) { siblings_of(0); }

static void unflagged_switches_are_free(void) {
  const long before = read_number(ACCESSES);
  const pid_t child = fork();
  for (int i = 0; i < 1000; i++) sched_yield();
  if (child == 0) return;
  wait(NULL);
  EXPECT(before > 0 && read_number(ACCESSES) == before);
}

static void trace(void) {
  static char text[1 << 16];
  EXPECT(write_text("/sys/kernel/tracing/events/prefence/enable", "1"));
  set_flag(1);
  set_flag(0);
  write_text("/sys/kernel/tracing/events/prefence/enable", "0");
  FILE *file = fopen("/sys/kernel/tracing/trace", "r");
  if (file == NULL) _exit(1);
  EXPECT(fread(text, 1, sizeof text - 1, file) > 0);
  fclose(file);
  EXPECT(strstr(text, "flagged=1") && strstr(text, "off=1 value=0x10f"));
  EXPECT(strstr(text, "flagged=0") && strstr(text, "off=0 value=0x102"));
}

static void hotplug(void) {
  pin(OTHER_CORE + SIBLING);
  set_flag(1);
  for (int round = 0; round < 3; round++) {
    EXPECT(write_text("/sys/devices/system/cpu/cpu2/online", "0") && is_off());
    EXPECT(write_text("/sys/devices/system/cpu/cpu2/online", "1") && is_off());
  }
  set_flag(0);
  EXPECT(read_number(REGISTER) == FIRMWARE);
  siblings_of(OTHER_CORE);
}

// A test suspend freezes all tasks and devices and turns back; the emulated register is reset.
static void resume(void) {
  set_flag(1);
  EXPECT(write_text("/sys/power/pm_test", "devices"));
  EXPECT(write_text("/sys/power/state", "freeze") && prefence_active() == 1 && is_off());
  migrate();
}

// The invariant: no flagged task ever runs with its prefetcher on.
static void wander(unsigned seed) {
  for (int round = 0; round < STRESS_ROUNDS; round++) {
    const int choice = rand_r(&seed) >> 4;
    if (choice % 16 == 0 || round == 0) pin(choice / 16 % CPUS);
    if (choice % 16 == 1) sched_yield();
    if (choice % 16 >= 8) set_flag(choice % 2);
    if (prefence_active() == 1) EXPECT(is_off());
  }
}

// A faulty kernel may leave a prefetcher off for good, which would hide its faults from the
// invariant. So each bout starts from the firmware's value.
static void stress(void) {
  int left_off = 0;
  for (unsigned bout = 0; bout < STRESS_BOUTS; bout++) {
    for (int cpu = 0; cpu < CPUS; cpu++) {
      pin(cpu);
      left_off += read_number(REGISTER) != FIRMWARE;
      write_text(REGISTER, "0x102");
    }
    for (unsigned task = 0; task < STRESS_TASKS; task++) {
      if (fork() != 0) continue;
      wander(bout * STRESS_TASKS + task);
      return;
    }
    while (wait(NULL) > 0) continue;
  }
  EXPECT(left_off == 0);
  migrate();
}

#define RUN(check) run_check(#check, check)

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "is-flagged") == 0) return !(prefence_active() == 1 && is_off());
  if (getpid() != 1) {
    fprintf(stderr, "this program restarts the machine, and runs only as a guest's init\n");
    return 2;
  }
  mount_file_systems();
  if (argc > 1) {
    expected_error = strcmp(argv[1], "EIO") == 0 ? EIO : ENODEV;
    RUN(fails_closed);
  } else {
    RUN(set_and_clear), RUN(keeps_other_bits), RUN(scopes_nest), RUN(inherit), RUN(preempt);
    RUN(migrate), RUN(siblings), RUN(unflagged_switches_are_free), RUN(trace), RUN(hotplug);
    if (access("/sys/power/pm_test", F_OK) == 0) RUN(resume);
    RUN(stress);
  }
  printf("done\n");
  fflush(stdout);
  return reboot(RB_AUTOBOOT);
}
