/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_LEAKLAB_H
#define _LINUX_LEAKLAB_H

#include <linux/jump_label.h>

extern unsigned long leaklab_traps;
DECLARE_STATIC_KEY_FALSE(leaklab_serves);

void leaklab_mark_region(bool begins);
bool leaklab_serve_request(void);

#endif
