#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "mailbox.h"

// Each side announces its sleep before the futex checks the word, and the other side writes the
// word before it reads the announcement. So no wake-up is lost, and none is sent in vain.

void gt_mailbox_post(gt_mailbox *mailbox, gt_order order) {
  mailbox->message = ((mailbox->message | 3) + 1) | (uint32_t)order;
  if (mailbox->thread_asleep) gt_wake(&mailbox->message);
}

bool gt_mailbox_await(gt_mailbox *mailbox, uint64_t spin_ns) {
  const uint32_t message = mailbox->message;
  const uint64_t deadline = gt_clock_ns(CLOCK_MONOTONIC) + spin_ns;
  do {
    if (mailbox->confirmed == message) return false;
  } while (gt_clock_ns(CLOCK_MONOTONIC) < deadline);

  mailbox->controller_asleep = true;
  for (uint32_t seen = mailbox->confirmed; seen != message; seen = mailbox->confirmed)
    gt_wait(&mailbox->confirmed, seen, GT_FOREVER);
  mailbox->controller_asleep = false;
  return true;
}

void gt_mailbox_confirm(gt_mailbox *mailbox, uint32_t message) {
  mailbox->confirmed = message;
  if (mailbox->controller_asleep) gt_wake(&mailbox->confirmed);
}

void gt_mailbox_sleep(gt_mailbox *mailbox, uint32_t message, uint64_t timeout_ns) {
  mailbox->thread_asleep = true;
  gt_wait(&mailbox->message, message, timeout_ns);
  mailbox->thread_asleep = false;
}
