// The rules of map_sp and unmap_sp, on the model or under catalyst-run, with a quota of 4 pages.
#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "leaklab_secure_pages.h"

#define CHECK(condition) ((condition) ? (void)0 : leaklab_fail(#condition))
#define MAP(start, pages) leaklab_remap(1, (uintptr_t)(start), (pages) * LEAKLAB_PAGE)
#define UNMAP(start, pages) leaklab_remap(0, (uintptr_t)(start), (pages) * LEAKLAB_PAGE)
#define PAGE_OF(address) ((uintptr_t)(address) & -LEAKLAB_PAGE)

static volatile uint8_t data[6][LEAKLAB_PAGE] __attribute__((aligned(4096)));

__attribute__((noinline)) static int intact(void) {
  for (int page = 0; page < 6; page++)
    if (data[page][page] != page + 1) return 0;
  return 1;
}

int main(int argc, char **argv) {
  for (int page = 0; page < 6; page++) data[page][page] = page + 1;
  if (argc > 1) { // The pool is expected to be too small.
    CHECK(MAP(data, strtoul(argv[1], NULL, 10)) == -ENOMEM && intact() &&
          UNMAP(data, 1) == -ENOENT);
    return 0;
  }
  CHECK(MAP(data, 5) == -EDQUOT && intact() && UNMAP(data, 1) == -ENOENT);
  CHECK(MAP(data, 0) == -EINVAL && MAP(data[0] + 1, 1) == -EINVAL && MAP(4096, 1) == -EFAULT);
  CHECK(MAP(data, 2) == 0 && intact() && MAP(data[1], 2) == -EEXIST && UNMAP(data, 3) == -ENOENT);
  CHECK(MAP(data[2], 3) == -EDQUOT && intact());

  volatile int on_stack = 7;
  CHECK(MAP(PAGE_OF(intact), 1) == 0 && MAP(PAGE_OF(&on_stack), 1) == 0 && intact());
  data[0][100] = on_stack++;
  if (fork() == 0) {
    data[0][100] = 99;
    _exit(!intact());
  }
  int status = -1;
  CHECK(wait(&status) > 0 && status == 0 && data[0][100] == 7);
  CHECK(UNMAP(PAGE_OF(&on_stack), 1) == 0 && UNMAP(PAGE_OF(intact), 1) == 0 && on_stack == 8);
  CHECK(UNMAP(data, 2) == 0 && data[0][100] == 7 && intact());
  CHECK(MAP(data[2], 4) == 0 && UNMAP(data[2], 4) == 0 && intact());
  return 0;
}
