// One program is `init` in dom0 and in each guest. Dom0 starts the guests, and gives them orders.
#ifndef CATALYST_CHECKS_H
#define CATALYST_CHECKS_H

#include <stdbool.h>
#include <stdint.h>

#include <public/xen.h>

#include "hypercall.h"

enum { PAGE = 4096, LINE = 64 };

// A guest's physical memory, in frames.
enum { MAILBOX_FRAME = 0x90, GUEST_FRAMES = 0x6000, VACANT_FRAME = 0x10000 };

// Each is answered with 0 or a negative errno, unless it says otherwise.
enum order {
  NO_ORDER,
  COMPUTE,       // The sum of the numbers up to `a`.
  CATALYST_OP,   // The hypercall, with `a`, `b` and `c`.
  LOAD_MODULE,   // catalyst.ko
  UNLOAD_MODULE, //
  COUNT_PAGES,   // Of /dev/catalyst.
  COUNT_NONZERO, // Bytes of /dev/catalyst.
  FILL,          // Moves `a` pages into secure ones, and then fills them with the byte `b`.
  COUNT_FILLED,  // Those of the `a` pages that still hold only `b`.
  EMPTY,         // Moves `a` pages back.
  TRY_LIBRARY,   // The line of the first rule of catalyst.h that does not hold, or 0.
  TRY_PROCESSES, // Likewise, for the rules between processes.
  RUN_VICTIM,    // The wait status of /victim.
  FLUSH_CACHE,
  WRITE_MSR,  // Writes `b` to the register `a`.
  GRANT_COPY, // The grant table's status, for a copy from the frame `a`.
  MOVE_FRAME, // From `a` to `b`.
};

struct mailbox {
  _Atomic long order; // The guest clears it once it has answered.
  long a, b, c, answer;
};

struct guest {
  domid_t id;
  struct mailbox *mailbox;
};

// report.c. The first failure ends the run.
#define REQUIRE(condition) require(condition, #condition)
#define REQUIRE_EQUAL(found, wanted) require_equal(found, wanted, #found)
void run_check(const char *name, void (*check)(void));
void require(bool held, const char *what);
void require_equal(long found, long wanted, const char *what);
_Noreturn void fail(const char *what);
_Noreturn void finish(void);

// guest.c
_Noreturn void serve(void);
long flush_cache(void);

// domains.c
struct xen_domctl;
long domctl(domid_t id, uint32_t cmd, struct xen_domctl *request);
struct guest start_guest(void);
void destroy_guest(struct guest guest);
bool is_paused(struct guest guest);
bool dom0_can_map(struct guest guest, xen_pfn_t frame);
long ask(struct guest guest, enum order order, long a, long b, long c);

// record.c
long count_events(void);
// The frames that the domain was lent, in order. Returns how many.
long frames_lent_to(domid_t id, uint64_t *frames, long most);
void print_trace(void);

#endif
