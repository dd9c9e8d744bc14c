// Preloaded into Apache: noise over OpenSSL's AES tables while any thread is inside a TLS call.
// GHOST_PRIORITY is none, normal or realtime. The counters go to the file GHOST_COUNTERS.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <openssl/ssl.h>
#include <pthread.h>

#include "openssl_tables.h"

enum { REPORT_MICROSECONDS = 50000 };
static pthread_once_t once = PTHREAD_ONCE_INIT;
static void *libssl;
static int ghost;

// A worker runs no exit handlers, so its counters are written out as it goes.
static void *report(void *path) {
  FILE *file = fopen(path, "w");
  for (GT_counters counters; file != NULL && GT_read_counters(ghost, &counters) == GT_OK;) {
    if (fseek(file, 0, SEEK_SET) != 0) break;
    fprintf(file, "{\"loads\": %e, \"running\": %e}", (double)counters.loads,
            (double)counters.running_ns * 1e-9);
    if (fflush(file) != 0) break;
    usleep(REPORT_MICROSECONDS);
  }
  fail("cannot report the counters");
}

static void start(void) {
  libssl = dlopen("libssl.so.3", RTLD_NOW | RTLD_NOLOAD);
  const char *priority = getenv("GHOST_PRIORITY");
  if (libssl == NULL || priority == NULL) fail("needs libssl.so.3 and GHOST_PRIORITY");
  if (strcmp(priority, "none") == 0) return;
  const GT_options options = with_priority(priority);
  ghost = checked(GT_add_with(aes_tables(), AES_TABLES_BYTES, &options));
  checked(GT_pause(ghost));
  pthread_t reporter;
  if (pthread_create(&reporter, NULL, report, getenv("GHOST_COUNTERS")) != 0) fail("no thread");
}

static void enter(void) {
  pthread_once(&once, start);
  if (ghost > 0) checked(GT_unpause(ghost));
}

static int leave(int result) {
  const int error = errno; // SSL_get_error reads it
  if (ghost > 0) checked(GT_pause(ghost));
  errno = error;
  return result;
}

// A worker asks for real time as it would for a port: before it gives up root.
int setuid(uid_t user) {
  pthread_once(&once, start);
  return ((int (*)(uid_t))dlsym(RTLD_NEXT, "setuid"))(user);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists that bring their own
#define COVER(name, parameters, arguments)                                                         \
  int name parameters {                                                                            \
    static _Thread_local int(*real) parameters;                                                    \
    enter();                                                                                       \
    if (real == NULL) real = (int(*) parameters)dlsym(libssl, #name);                              \
    return leave(real arguments);                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

COVER(SSL_accept, (SSL * ssl), (ssl))
COVER(SSL_do_handshake, (SSL * ssl), (ssl))
COVER(SSL_read, (SSL * ssl, void *buffer, int size), (ssl, buffer, size))
COVER(SSL_peek, (SSL * ssl, void *buffer, int size), (ssl, buffer, size))
COVER(SSL_write, (SSL * ssl, const void *buffer, int size), (ssl, buffer, size))
COVER(SSL_shutdown, (SSL * ssl), (ssl))
