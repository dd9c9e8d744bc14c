// Preloaded into lighttpd, this opens a scope around each call by which its TLS module has OpenSSL
// work with keys. The server's own work and its CGI programs keep their prefetching. If the kernel
// refuses, the process ends before a key is used.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <prefence.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// All of these take up to five integers or pointers and return one, in the same registers on
// x86-64 and arm64; so one signature serves, without OpenSSL's headers.
typedef intptr_t word;
typedef word (*function)(word, word, word, word, word);

// The module is loaded later and privately, so its libraries are out of RTLD_NEXT's reach.
static function find(const char *name) {
  void *library = dlopen("libssl.so.3", RTLD_LAZY);
  void *found = library != NULL ? dlsym(library, name) : NULL;
  if (found != NULL) return (function)found;
  fprintf(stderr, "prefence: OpenSSL 3 has no %s\n", name);
  _Exit(1);
}

static void enter(void) {
  const int result = prefence_enter();
  if (result == 0) return;
  fprintf(stderr, "prefence: %s\n", prefence_strerror(result));
  _Exit(1);
}

#define PROTECT(name)                                                                              \
  word name(word a, word b, word c, word d, word e) {                                              \
    static _Atomic(function) real;                                                                 \
    if (real == NULL) real = find(#name);                                                          \
    enter();                                                                                       \
    const word result = ((function)real)(a, b, c, d, e);                                           \
    prefence_leave();                                                                              \
    return result;                                                                                 \
  }

// The generator's state is a key too.
PROTECT(RAND_status)
PROTECT(RAND_poll)
PROTECT(RAND_bytes)
PROTECT(RAND_priv_bytes)
PROTECT(SSL_CTX_new)
PROTECT(PEM_read_bio_PrivateKey)
PROTECT(X509_check_private_key)
PROTECT(SSL_CTX_use_PrivateKey)
PROTECT(SSL_use_PrivateKey)
PROTECT(SSL_accept)
PROTECT(SSL_do_handshake)
PROTECT(SSL_read)
PROTECT(SSL_peek)
PROTECT(SSL_write)
PROTECT(SSL_sendfile)
PROTECT(SSL_shutdown)
