#include <errno.h>
#include <prefence.h>

const char *prefence_strerror(int result) {
  switch (-result) {
  case 0: return "no error";
  case EINVAL: return "this kernel lacks the PreFence patch; boot one built with CONFIG_PREFENCE";
  case ENODEV: return "the kernel does not know how to turn off this CPU's prefetchers";
  case EIO:
    return "the prefetch control register does not keep what is written to it; "
           "a hypervisor or the firmware may be withholding it";
  case ENOENT: return "no PreFence scope is open in this thread";
  case EOVERFLOW: return "too many PreFence scopes are open in this thread";
  default: return "the prctl was refused, perhaps by a seccomp filter or a security module";
  }
}
