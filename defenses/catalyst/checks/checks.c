// Dom0's checks. Arguments: `offered QUOTA`, with `trace` to print one; or `refused WORD...`, with
// the reason that Xen is to give.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

#include <public/domctl.h>
#include <public/platform.h>
#include <public/sysctl.h>

enum { MOST_PAGES = 512, POLLS = 3000, POLL_MICROSECONDS = 40000 };

static struct guest first, second, third;
static long quota;
static char **reason;

static struct xen_catalyst_status status(void) {
  struct xen_catalyst_status now;
  if (catalyst_status(&now) != 0) fail("Xen gives its status");
  return now;
}

// Once Xen has made more checks than `checks`, and no page waits to be pinned.
static struct xen_catalyst_status settled(uint32_t checks) {
  for (int polls = 0;; polls++) {
    const struct xen_catalyst_status now = status();
    if (now.why_not[0] != '\0') {
      char text[200];
      sleep(1);
      const bool paused = second.id != 0 && is_paused(second);
      snprintf(text, sizeof text, "Xen offers no secure pages%s: %s",
               paused ? ", and has paused the guest that holds some" : "", status().why_not);
      fail(text);
    }
    if (now.checks > checks && now.released == 0) return now;
    if (polls == POLLS) fail("Xen pins its pages again");
    usleep(POLL_MICROSECONDS);
  }
}

static long order(struct guest guest, enum order what) { return ask(guest, what, quota, 0, 0); }

static long alloc(struct guest guest, long frame, long pages) {
  return ask(guest, CATALYST_OP, XEN_CATALYST_alloc, frame, pages);
}

static long run_tool(char *command, char *option) {
  int ended = -1;
  if (fork() == 0) _exit(execl("/catalyst-xen", "catalyst-xen", command, option, NULL));
  wait(&ended);
  return WIFEXITED(ended) ? WEXITSTATUS(ended) : -1;
}

static void guests_run(void) {
  first = start_guest();
  second = start_guest();
  REQUIRE_EQUAL(ask(first, COMPUTE, 1000, 0, 0), 500500);
  REQUIRE_EQUAL(ask(second, COMPUTE, 100, 0, 0), 5050);
}

static void fails_closed(void) {
  const struct xen_catalyst_status now = status();
  for (char **word = reason; *word != NULL; word++)
    require(strstr(now.why_not, *word) != NULL, now.why_not[0] ? now.why_not : "Xen offers pages");
  REQUIRE_EQUAL(now.pool, 0);
  REQUIRE_EQUAL(alloc(first, VACANT_FRAME, 1), -ENODEV);
  REQUIRE_EQUAL(order(first, LOAD_MODULE), -ENODEV);
  REQUIRE_EQUAL(ask(first, FILL, 1, 0, 0), -ENODEV);
  REQUIRE_EQUAL(run_tool("confirm", "--allow-emulation"), 1);
  REQUIRE_EQUAL(flush_cache(), 0);
  REQUIRE_EQUAL(status().dropped_flushes, 0);
  destroy_guest(first);
  REQUIRE_EQUAL(ask(second, COMPUTE, 10, 0, 0), 55);
  destroy_guest(second);
}

static void pool_is_offered(void) {
  const struct xen_catalyst_status now = settled(0);
  REQUIRE(now.emulated && now.quota == quota && now.held == 0);
  printf("\nok pool_pages %u\nok rejected_frames %u\n", now.pool, now.rejected);
}

static void separate_pages(void) {
  uint64_t ours[MOST_PAGES], theirs[MOST_PAGES];
  REQUIRE_EQUAL(order(first, LOAD_MODULE), 0);
  REQUIRE_EQUAL(order(second, LOAD_MODULE), 0);
  REQUIRE_EQUAL(order(first, COUNT_PAGES), quota);
  REQUIRE_EQUAL(order(second, COUNT_PAGES), quota);
  REQUIRE_EQUAL(frames_lent_to(first.id, ours, MOST_PAGES), quota);
  REQUIRE_EQUAL(frames_lent_to(second.id, theirs, MOST_PAGES), quota);
  for (long i = 0; i < quota; i++)
    for (long j = 0; j < quota; j++) REQUIRE(ours[i] != theirs[j]);

  REQUIRE_EQUAL(ask(first, FILL, quota, 0x11, 0), 0);
  REQUIRE_EQUAL(order(second, COUNT_NONZERO), 0);
  REQUIRE_EQUAL(ask(second, FILL, quota, 0x22, 0), 0);
  REQUIRE_EQUAL(ask(first, COUNT_FILLED, quota, 0x11, 0), quota);
  REQUIRE_EQUAL(ask(second, COUNT_FILLED, quota, 0x22, 0), quota);
}

static void past_the_quota(void) {
  const long events = count_events();
  REQUIRE_EQUAL(alloc(first, VACANT_FRAME, 1), -ENOSPC);
  REQUIRE_EQUAL(alloc(first, VACANT_FRAME, -1), -ENOSPC);
  third = start_guest();
  REQUIRE_EQUAL(alloc(third, VACANT_FRAME, quota + 1), -ENOSPC);
  REQUIRE_EQUAL(alloc(third, VACANT_FRAME, 0), -EINVAL);
  REQUIRE_EQUAL(alloc(third, -1, 2), -EINVAL);
  REQUIRE_EQUAL(alloc(third, GUEST_FRAMES - 1, 2), -EEXIST);
  if (3 * quota > status().pool) REQUIRE_EQUAL(order(third, LOAD_MODULE), -ENOMEM);
  REQUIRE_EQUAL(catalyst_op(XEN_CATALYST_alloc, VACANT_FRAME, 1), -EOPNOTSUPP);
  REQUIRE_EQUAL(status().held, 2 * quota);
  REQUIRE_EQUAL(count_events(), events);
  REQUIRE_EQUAL(ask(first, COUNT_FILLED, quota, 0x11, 0), quota);
}

static void contents_are_kept(void) {
  REQUIRE_EQUAL(order(first, EMPTY), 0);
  REQUIRE_EQUAL(ask(first, COUNT_FILLED, quota, 0x11, 0), quota);
  REQUIRE_EQUAL(order(first, TRY_LIBRARY), 0);
  REQUIRE_EQUAL(order(first, TRY_PROCESSES), 0);
}

static void victim(void) { REQUIRE_EQUAL(order(first, RUN_VICTIM), 0); }

// Each refusal stands beside the same request for an ordinary frame.
static void never_shared(void) {
  REQUIRE_EQUAL(alloc(third, VACANT_FRAME, 1), 0);
  REQUIRE(dom0_can_map(third, 1) && !dom0_can_map(third, VACANT_FRAME));
  REQUIRE_EQUAL(ask(third, GRANT_COPY, 1, 0, 0), GNTST_okay);
  REQUIRE_EQUAL(ask(third, GRANT_COPY, VACANT_FRAME, 0, 0), GNTST_bad_page);
  REQUIRE_EQUAL(ask(third, MOVE_FRAME, MAILBOX_FRAME + 2, VACANT_FRAME + 2, 0), 0);
  REQUIRE_EQUAL(ask(third, MOVE_FRAME, VACANT_FRAME, VACANT_FRAME + 1, 0), -EINVAL);
  REQUIRE_EQUAL(ask(third, CATALYST_OP, XEN_CATALYST_record, 0, 0), -EPERM);
  REQUIRE_EQUAL(ask(third, CATALYST_OP, XEN_CATALYST_check, 0, 0), -EPERM);
}

static void release(void) {
  const uint32_t checks = status().checks;
  REQUIRE_EQUAL(ask(third, CATALYST_OP, XEN_CATALYST_release, 0, 0), 0);
  REQUIRE_EQUAL(settled(checks).held, 2 * quota);
  REQUIRE_EQUAL(alloc(third, VACANT_FRAME, 1), 0); // So the frame was left vacant.
  REQUIRE_EQUAL(ask(third, CATALYST_OP, XEN_CATALYST_release, 0, 0), 0);
  settled(checks + 1);
}

static void killed_guest(void) {
  uint64_t old[MOST_PAGES], new[MOST_PAGES];
  const uint32_t checks = status().checks;
  REQUIRE_EQUAL(ask(first, FILL, quota, 0x33, 0), 0);
  destroy_guest(first);
  REQUIRE_EQUAL(settled(checks).held, quota);
  const long earlier = frames_lent_to(third.id, new, MOST_PAGES);
  REQUIRE_EQUAL(order(third, LOAD_MODULE), 0);
  REQUIRE_EQUAL(frames_lent_to(first.id, old, MOST_PAGES), quota);
  REQUIRE_EQUAL(frames_lent_to(third.id, new, MOST_PAGES), earlier + quota);
  REQUIRE(memcmp(old, new + earlier, quota * sizeof *old) == 0);
  REQUIRE_EQUAL(order(third, COUNT_NONZERO), 0);
}

static void unload(void) {
  const uint32_t checks = status().checks;
  REQUIRE_EQUAL(order(third, UNLOAD_MODULE), 0);
  REQUIRE_EQUAL(order(third, LOAD_MODULE), 0);
  REQUIRE_EQUAL(settled(checks).held, 2 * quota);
  REQUIRE_EQUAL(order(third, TRY_LIBRARY), 0);
}

// Xen itself flushes only for a domain that has a device, so the guest is given a port.
static void flushes_are_dropped(void) {
  struct xen_domctl port = {.u.ioport_permission = {0x378, 1, true}};
  REQUIRE_EQUAL(domctl(third.id, XEN_DOMCTL_ioport_permission, &port), 0);
  const struct xen_catalyst_status before = status();
  REQUIRE_EQUAL(order(third, FLUSH_CACHE), 0);
  REQUIRE_EQUAL(status().dropped_flushes, before.dropped_flushes + 1);
  REQUIRE_EQUAL(flush_cache(), 0);
  REQUIRE_EQUAL(status().dropped_flushes, before.dropped_flushes + 2);
  REQUIRE_EQUAL(status().own_flushes, before.own_flushes);
}

static long sysctl(uint32_t cmd, struct xen_sysctl request) {
  request.cmd = cmd;
  request.interface_version = XEN_SYSCTL_INTERFACE_VERSION;
  return hypercall(__HYPERVISOR_sysctl, (uintptr_t)&request, 0, 0);
}

static void classes_are_fixed(void) {
  const long events = count_events();
  REQUIRE_EQUAL(ask(third, WRITE_MSR, 0xc8f, 3L << 32, 0), -EIO);
  REQUIRE_EQUAL(ask(third, WRITE_MSR, 0xc90, 0xfffff, 0), -EIO);
  struct xen_domctl mask = {.u.psr_alloc = {XEN_DOMCTL_PSR_SET_L3_CBM, .data = 0xfffff}};
  REQUIRE_EQUAL(domctl(third.id, XEN_DOMCTL_psr_alloc, &mask), -EBUSY);
  const struct xen_sysctl offline = {.u.cpu_hotplug = {1, XEN_SYSCTL_CPU_HOTPLUG_OFFLINE}};
  REQUIRE_EQUAL(sysctl(XEN_SYSCTL_cpu_hotplug, offline), -EBUSY);
  const struct xen_sysctl deep = {
      .u.pm_op = {XEN_SYSCTL_pm_op_set_max_cstate, .u.set_max_cstate = 6}};
  REQUIRE_EQUAL(sysctl(XEN_SYSCTL_pm_op, deep), -EBUSY);
  REQUIRE_EQUAL(count_events(), events);
}

// Xen must flush to change a memory type.
static void repin_after_own_flush(void) {
  const struct xen_catalyst_status before = status();
  struct xen_platform_op op = {XENPF_add_memtype, XENPF_INTERFACE_VERSION,
                               .u.add_memtype = {.mfn = 0x200000, .nr_mfns = 1}};
  REQUIRE_EQUAL(hypercall(__HYPERVISOR_platform_op, (uintptr_t)&op, 0, 0), 0);
  REQUIRE(settled(before.checks).own_flushes > before.own_flushes);
  REQUIRE_EQUAL(ask(second, COUNT_FILLED, quota, 0x22, 0), quota);
}

static void confirm_command(void) {
  REQUIRE_EQUAL(run_tool("confirm", NULL), 1);
  REQUIRE_EQUAL(run_tool("confirm", "--allow-emulation"), 0);
}

// After this no guest can write into the middle of dom0's lines.
static void all_come_back(void) {
  const uint32_t checks = status().checks;
  destroy_guest(second);
  destroy_guest(third);
  REQUIRE_EQUAL(settled(checks).held, 0);
}

#define RUN(check) run_check(#check, check)

int main(int argc, char **argv) {
  mkdir("/proc", 0755);
  mount("proc", "/proc", "proc", 0, NULL);
  mount("devtmpfs", "/dev", "devtmpfs", 0, NULL);
  if (argc > 1 && strcmp(argv[1], "guest") == 0) serve();
  REQUIRE(argc > 2 && mlockall(MCL_CURRENT) == 0);

  if (strcmp(argv[1], "refused") == 0) {
    reason = argv + 2;
    RUN(guests_run);
    RUN(fails_closed);
    finish();
  }
  quota = strtol(argv[2], NULL, 10);
  RUN(pool_is_offered);
  RUN(guests_run);
  RUN(separate_pages);
  RUN(past_the_quota);
  RUN(contents_are_kept);
  if (access("/victim", X_OK) == 0) RUN(victim);
  RUN(never_shared);
  RUN(release);
  RUN(killed_guest);
  RUN(unload);
  RUN(flushes_are_dropped);
  RUN(classes_are_fixed);
  RUN(repin_after_own_flush);
  RUN(confirm_command);
  RUN(all_come_back);
  if (argc > 3) print_trace();
  finish();
}
