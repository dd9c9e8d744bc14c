// SPDX-License-Identifier: GPL-2.0 OR MIT
// Asks for the whole cache to be flushed, which only a kernel may do, and does not stay loaded.
#include <linux/module.h>

static int __init start(void) {
  asm volatile("wbinvd" ::: "memory");
  return -ECANCELED;
}

module_init(start);
MODULE_DESCRIPTION("Executes wbinvd once");
MODULE_LICENSE("Dual MIT/GPL");
