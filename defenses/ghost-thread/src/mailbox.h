// Orders from one controlling thread at a time to a noise thread, and its confirmations.
#ifndef GT_MAILBOX_H
#define GT_MAILBOX_H

#include "os.h"

typedef enum gt_order { GT_ORDER_PAUSE, GT_ORDER_RUN, GT_ORDER_STOP } gt_order;

// A message is an order in the low two bits and a serial number above them, so that the
// confirmation of an earlier "run" is never taken for that of the present one.
typedef struct gt_mailbox {
  _Atomic uint32_t message;
  _Atomic uint32_t confirmed;
  _Atomic bool thread_asleep;
  _Atomic bool controller_asleep;
} gt_mailbox;

static inline gt_order gt_order_of(uint32_t message) { return (gt_order)(message & 3); }

static inline bool gt_mailbox_holds(const gt_mailbox *mailbox, uint32_t message) {
  return atomic_load_explicit(&mailbox->message, memory_order_relaxed) == message;
}

// The controller's side. Awaiting spins for `spin_ns` first, and returns whether it had to sleep.
void gt_mailbox_post(gt_mailbox *mailbox, gt_order order);
bool gt_mailbox_await(gt_mailbox *mailbox, uint64_t spin_ns);

// The noise thread's side. A new message ends the sleep.
void gt_mailbox_confirm(gt_mailbox *mailbox, uint32_t message);
void gt_mailbox_sleep(gt_mailbox *mailbox, uint32_t message, uint64_t timeout_ns);

#endif
