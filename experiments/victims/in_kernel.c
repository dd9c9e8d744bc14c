/* Linked into a victim, this hands its secrets and its mailbox to the same victim in the kernel
 * (hardware/rocket/linux/driver). A client's yield is then the system call that runs it. */
#include <sys/ioctl.h>

#include "bench.h"
#include "leaklab_mailbox.h"
#include "leaklab_victim_layout.h"

void leaklab_protect(const struct leaklab_victim *victim, char **argv) {
  (void)victim, (void)argv;
  /* A spec needs `os: linux` for this. Only tracking comes here without it, to follow the code. */
  const int bench = open("/dev/output", O_WRONLY);
  if (bench < 0) return;
  const size_t count = lseek(leaklab_open("secrets", O_RDONLY), 0, SEEK_END);
  const struct bench_service service = {(uintptr_t)leaklab_open_mailbox(),
                                        (uintptr_t)leaklab_map("secrets", O_RDONLY, count), count};
  ioctl(bench, BENCH_SERVE, &service);
  leaklab_fail("the kernel did not take the victim's place");
}
