#include "hypercall.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef __HYPERVISOR_arch_2
#define __HYPERVISOR_arch_2 50
#endif

enum { PAGE = 4096, POLLS = 6000, POLL_MICROSECONDS = 20000 };

int privcmd(void) {
  static int device = -1;
  if (device < 0) device = open("/dev/xen/privcmd", O_RDWR | O_CLOEXEC);
  return device;
}

long hypercall(unsigned long number, uintptr_t a, uintptr_t b, uintptr_t c) {
  uint64_t call[6] = {number, a, b, c};
  if (privcmd() < 0) return -errno;
  const long result = ioctl(privcmd(), _IOC(_IOC_NONE, 'P', 0, sizeof call), call);
  return result < 0 ? -errno : result;
}

long catalyst_op(unsigned cmd, uintptr_t a, uintptr_t b) {
  return hypercall(__HYPERVISOR_catalyst_op, cmd, a, b);
}

// Xen writes to a page of this device, which Linux never moves.
long catalyst_status(struct xen_catalyst_status *status) {
  const int device = open("/dev/xen/hypercall", O_RDWR | O_CLOEXEC);
  if (device < 0) return -errno;
  struct xen_catalyst_status *page =
      mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
  close(device);
  if (page == MAP_FAILED) return -ENOMEM;
  const long result = catalyst_op(XEN_CATALYST_status, (uintptr_t)page, 0);
  *status = *page;
  munmap(page, PAGE);
  return result;
}

long catalyst_check(struct xen_catalyst_status *status) {
  long result = catalyst_status(status);
  if (result != 0 || status->why_not[0] != '\0') return result;
  const uint32_t before = status->checks;
  result = catalyst_op(XEN_CATALYST_check, 0, 0);
  for (int polls = 0; result == 0 && status->checks == before; polls++) {
    usleep(POLL_MICROSECONDS);
    result = polls < POLLS ? catalyst_status(status) : -ETIMEDOUT;
  }
  return result;
}
