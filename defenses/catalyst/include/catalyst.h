// CATalyst: move pages of this process into secure pages, which never leave the last-level cache.
//
// A range is whole pages: `start` and `size` are multiples of the page size. It may hold data or
// code, and keeps its address, contents and protection. No other thread may write to it during a
// call. A call returns 0, or a negative errno and leaves the caller's memory as it was.
#ifndef CATALYST_H
#define CATALYST_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

//   -EINVAL  the range is empty, not whole pages or shared; or the thread may run on CPUs that do
//            not share the pool's cache
//   -EPERM   the pool's device is closed to this user, or cannot be mapped with that protection;
//            /dev may be noexec
//   -EFAULT  part of it is not mapped
//   -EEXIST  part of it is secure already
//   -EDQUOT  the caller would hold more than its quota
//   -ENOMEM  the pool has too few free pages
//   -ENODEV  there is no pool
int map_sp(void *start, size_t size);

// Copies the contents back to ordinary pages, wipes the secure ones and returns them to the pool.
//   -EINVAL  the range is empty or not whole pages
//   -ENOENT  part of it is not secure
int unmap_sp(void *start, size_t size);

#ifdef __cplusplus
}
#endif

#endif
