// overhead NEIGHBOURS THREADS normal|realtime RATE: the throughput of table AES under noise that
// never pauses, and that of bzip2 neighbours meanwhile. The scheduler places every thread.
#define _GNU_SOURCE
#define OPENSSL_SUPPRESS_DEPRECATED
#include <bzlib.h>
#include <openssl/aes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "openssl_tables.h"

enum { TEXT_BYTES = 16384, MOST_GHOSTS = 8 };
static const double SETTLING_SECONDS = 0.05, SECONDS = 0.25;
static char text[TEXT_BYTES];
static atomic_ulong compressions;

static void *compress_forever(void *unused) {
  char packed[2 * TEXT_BYTES];
  for (;;) {
    unsigned size = sizeof packed;
    if (BZ2_bzBuffToBuffCompress(packed, &size, text, TEXT_BYTES, 1, 0, 0) != BZ_OK) break;
    compressions++;
  }
  fail("bzip2 failed");
  return unused;
}

static double encrypt_for(double seconds) {
  AES_KEY key;
  unsigned char block[16] = {0};
  AES_set_encrypt_key((const unsigned char *)text, 128, &key);
  double blocks = 0;
  for (const double end = now() + seconds; now() < end;) {
    for (int count = 0; count < 256; count++) AES_encrypt(block, block, &key);
    blocks += 256;
  }
  return blocks;
}

int main(int argc, char **argv) {
  begin(argc, 4);
  const long neighbours = strtol(argv[1], NULL, 10), ghosts = strtol(argv[2], NULL, 10);
  if (ghosts > MOST_GHOSTS) fail("too many threads");
  GT_options options = with_priority(argv[3]);
  options.rate = strtoull(argv[4], NULL, 10);
  options.pacing = GT_PACING_BURST; // only a thread that sleeps gives its core back

  for (int index = 0; index < TEXT_BYTES; index++) text[index] = (char)('a' + random() % 26);
  const void *tables = aes_tables();
  int ids[MOST_GHOSTS];
  for (int index = 0; index < ghosts; index++)
    ids[index] = checked(GT_add_with(tables, AES_TABLES_BYTES, &options));
  for (int index = 0; index < neighbours; index++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, compress_forever, NULL) != 0) fail("cannot start a thread");
  }

  encrypt_for(SETTLING_SECONDS);
  const double start = now(), before = (double)compressions;
  const double blocks = encrypt_for(SECONDS);
  const double seconds = now() - start, compressed = (double)compressions - before;

  double overlap = 0;
  for (int index = 0; index < ghosts; index++) {
    const GT_counters counters = finish(ids[index]);
    overlap += GT_overlap(&counters);
  }
  printf("{\"victim\": %f, \"neighbours\": %f, \"overlap\": %f}\n", blocks / seconds,
         compressed / seconds, overlap);
  return 0;
}
