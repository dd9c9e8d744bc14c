// prefence-run [PROGRAM [ARG...]]: runs a program, and all that it starts, with the prefetchers
// off. With no program, the exit status says whether that would work.
#include <prefence.h>
#include <stdio.h>
#include <unistd.h>

enum { REFUSED = 125, NOT_STARTED = 127 };

int main(int argc, char **argv) {
  const int result = prefence_enter();
  if (result != 0) {
    fprintf(stderr, "%s\n", prefence_strerror(result));
    return REFUSED;
  }
  if (argc < 2) return 0;
  execvp(argv[1], argv + 1);
  perror(argv[1]);
  return NOT_STARTED;
}
