// Hypercalls from a program, through Linux's privcmd device.
#ifndef CATALYST_HYPERCALL_H
#define CATALYST_HYPERCALL_H

#include <stdint.h>

#include <catalyst_xen.h>

// The open device, or -1.
int privcmd(void);

// Each returns Xen's answer, or a negative errno. What an argument points to must be resident.
long hypercall(unsigned long number, uintptr_t a, uintptr_t b, uintptr_t c);
long catalyst_op(unsigned cmd, uintptr_t a, uintptr_t b);
long catalyst_status(struct xen_catalyst_status *status);

// Has Xen check the pinning, and gives the status after that.
long catalyst_check(struct xen_catalyst_status *status);

#endif
