#include <errno.h>
#include <limits.h>
#include <prefence.h>
#include <signal.h>
#include <sys/prctl.h>

enum { WAS_SET = 1, ONE_SCOPE = 2 };

// The open scopes, and whether the flag was set before the first. They share one word, so that a
// signal handler never finds one changed without the other. Initial-exec: no allocation on use.
static _Thread_local volatile sig_atomic_t state __attribute__((tls_model("initial-exec")));

static int call(int option, unsigned long value) {
  const int before = errno;
  int result = prctl(option, value, 0UL, 0UL, 0UL);
  if (result < 0) result = -errno;
  errno = before;
  return result;
}

int prefence_active(void) { return call(PR_GET_PREFENCE, 0); }

int prefence_enter(void) {
  int next = state;
  if (next > INT_MAX - ONE_SCOPE) return -EOVERFLOW;
  if (next == 0) {
    // Asked every time: a remembered answer would be wrong after a direct prctl.
    next = prefence_active();
    if (next < 0) return next;
    const int result = next == WAS_SET ? 0 : call(PR_SET_PREFENCE, 1);
    if (result < 0) return result;
  }
  state = next + ONE_SCOPE;
  return 0;
}

int prefence_leave(void) {
  const int next = state - ONE_SCOPE;
  if (next < 0) return -ENOENT;
  state = next == WAS_SET ? 0 : next;
  return next == 0 ? call(PR_SET_PREFENCE, 0) : 0;
}
