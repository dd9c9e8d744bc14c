/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_LEAKLAB_H
#define _LINUX_LEAKLAB_H

#include <linux/jump_label.h>

/* In one line, so that counting adds no more than that to the kernel's footprint. */
extern struct leaklab_counts {
	unsigned long traps;
	/* Changes of address space. A switch to a kernel thread or a sibling is none. */
	unsigned long switches;
} __aligned(16) leaklab_counts;

DECLARE_STATIC_KEY_FALSE(leaklab_serves);

void leaklab_mark_region(bool begins);
bool leaklab_serve_request(void);

#endif
