/* SPDX-License-Identifier: MIT */
/* CATalyst's hypercall: long catalyst_op(cmd, a, b). It returns -errno on failure. */
#ifndef __XEN_PUBLIC_CATALYST_H__
#define __XEN_PUBLIC_CATALYST_H__

#define __HYPERVISOR_catalyst_op __HYPERVISOR_arch_2

/* Returns how many secure pages a domain may hold. ENODEV: Xen offers none. */
#define XEN_CATALYST_quota 0

/*
 * Maps `b` secure pages, all zero, from the guest frame `a` on. It maps all or none.
 *   ENODEV      Xen offers no secure pages
 *   EOPNOTSUPP  the caller has no hardware-assisted paging, or is itself a hypervisor
 *   EINVAL      the range is empty or out of bounds
 *   ENOSPC      the caller would hold more than its quota
 *   EEXIST      one of the guest frames is populated
 *   EAGAIN      released pages are yet to be pinned again, which takes up to a second
 *   ENOMEM      the pool has too few free pages
 */
#define XEN_CATALYST_alloc 1

/* Takes back all the caller's secure pages, and leaves their guest frames unpopulated. */
#define XEN_CATALYST_release 2

/* The rest is for the control domain. This fills in the xen_catalyst_status at `a`. */
#define XEN_CATALYST_status 3

/* Starts a check of the pinning. It has ended when `checks` has risen. */
#define XEN_CATALYST_check 4

/* Copies event number `b` to `a`. ENOENT: there is none. ENOBUFS: the record overflowed. */
#define XEN_CATALYST_record 5

#ifndef __ASSEMBLY__
struct xen_catalyst_status {
  uint32_t emulated, ways, quota;
  uint32_t pool, held, released; /* Pages. */
  uint32_t rejected;             /* Frames that did not fit the secure ways. */
  uint32_t checks;
  uint32_t missed;          /* Secure lines that those checks found out of the LLC. */
  uint32_t dropped_flushes; /* Of the whole cache, which guests asked for. */
  uint32_t own_flushes;     /* Of the whole cache, which Xen had to make. */
  char why_not[124];        /* Empty while secure pages are offered. */
};
#endif

/* What the emulation records. Addresses are machine addresses. */
#define XEN_CATALYST_WRMSR 'W'   /* `value` is written to the register `where`. */
#define XEN_CATALYST_LOAD 'L'    /* `value` consecutive lines are loaded, from `where` on. */
#define XEN_CATALYST_FLUSH 'F'   /* Likewise, flushed. */
#define XEN_CATALYST_WBINVD 'I'  /* The whole cache is flushed. */
#define XEN_CATALYST_SCRUB 'Z'   /* The page is zeroed by stores that bypass the cache. */
#define XEN_CATALYST_PINNED 'P'  /* From here on Xen relies on the page being pinned. */
#define XEN_CATALYST_LEND 'G'    /* The page goes to the domain `value`. */
#define XEN_CATALYST_RECLAIM 'R' /* It comes back. */

#ifndef __ASSEMBLY__
struct xen_catalyst_event {
  uint32_t kind, cpu;
  uint64_t where, value;
};
#endif

#endif
