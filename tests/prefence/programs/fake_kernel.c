// Preloaded, this answers PreFence's prctl in the kernel's place. It logs each change of the flag
// and, to show what falls between them, each use of the process's keys by OpenSSL.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <prefence.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int flagged;

static void note(char letter) {
  const char *path = getenv("FAKE_KERNEL_LOG");
  const int log = path != NULL ? open(path, O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
  if (log < 0 || write(log, &letter, 1) != 1) abort();
  close(log);
}

long prctl(int option, unsigned long value, unsigned long c, unsigned long d, unsigned long e) {
  if (option == PR_GET_PREFENCE) return flagged;
  if (option != PR_SET_PREFENCE) return syscall(SYS_prctl, option, value, c, d, e);
  flagged = (int)value;
  note(flagged ? '(' : ')');
  return 0;
}

// Every TLS record is decrypted or encrypted through this.
int EVP_CipherUpdate(void *context, void *out, int *written, const void *in, int size) {
  int (*real)(void *, void *, int *, const void *, int) =
      dlsym(dlopen("libcrypto.so.3", RTLD_LAZY), "EVP_CipherUpdate");
  if (strcmp(program_invocation_short_name, "lighttpd") == 0) note('k');
  return real(context, out, written, in, size);
}
