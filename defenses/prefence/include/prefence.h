// PreFence: keep the hardware prefetchers off while a thread handles secrets.
//
//   if (prefence_enter() != 0) refuse_to_sign();
//   sign(key, message);
//   prefence_leave();
//
// Scopes belong to a thread, nest, and may be used in signal handlers. No function changes errno.
// A thread or process that is started inside a scope inherits the kernel's flag.
#ifndef PREFENCE_H
#define PREFENCE_H

#ifdef __cplusplus
extern "C" {
#endif

// prctl(PR_SET_PREFENCE, 0 or 1, 0, 0, 0) returns 0; prctl(PR_GET_PREFENCE, 0, 0, 0, 0) the flag.
#ifndef PR_SET_PREFENCE
#define PR_SET_PREFENCE 0x50464e53 // "PFNS"
#define PR_GET_PREFENCE 0x50464e47 // "PFNG"
#endif

// Opens a scope and returns 0, with the prefetchers off. Otherwise no scope is open, and it returns
//   -EINVAL     the kernel lacks the patch
//   -ENODEV     the kernel does not know this CPU's prefetchers
//   -EIO        the control register does not keep what is written to it
//   -EOVERFLOW  too many scopes are open
int prefence_enter(void);

// Closes the innermost scope and returns 0, or -ENOENT if none is open. The outermost one puts the
// flag back as it found it, so a library cannot undo `prefence-run`.
int prefence_leave(void);

// 1 if the kernel has this thread's flag set, 0 if not, -EINVAL if it lacks the patch.
int prefence_active(void);

// The cause and the remedy, for a negative result of the functions above.
const char *prefence_strerror(int result);

#ifdef __cplusplus
}
#endif

#endif
