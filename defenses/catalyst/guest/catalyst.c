// SPDX-License-Identifier: GPL-2.0 OR MIT
// CATalyst in a Xen guest. It takes the domain's quota of secure pages as it loads, and lends them
// to processes through /dev/catalyst, whose size is that of all the pages.
#define pr_fmt(fmt) "catalyst: " fmt

#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/version.h>
#include <xen/mem-reservation.h>
#include <xen/xen.h>

#include <asm/xen/hypercall.h>

#include "catalyst_xen.h"

// Xen pins released pages again within a second.
enum { RETRIES = 100, RETRY_MS = 100 };

struct loan {
  struct file *file; // Only it may map the page, for as long as it has a mapping.
  unsigned long mappings;
};

static DEFINE_SPINLOCK(lock);
static struct loan *loans;
static void *pages;
static unsigned long count;

static long catalyst_op(unsigned int cmd, unsigned long a, unsigned long b) {
  return _hypercall3(long, catalyst_op, cmd, a, b);
}

static unsigned long frame_of(unsigned long index) { return PHYS_PFN(__pa(pages)) + index; }

static bool borrow(struct loan *loan, struct file *file) {
  bool granted;

  spin_lock(&lock);
  granted = !loan->mappings || loan->file == file;
  if (granted) {
    loan->file = file;
    loan->mappings++;
  }
  spin_unlock(&lock);
  return granted;
}

// With plain stores: those that bypass the cache would take the page out of the secure ways.
static void give_back(struct loan *loan) {
  unsigned long *word = pages + (loan - loans) * PAGE_SIZE, i;

  spin_lock(&lock);
  if (!--loan->mappings)
    for (i = 0; i < PAGE_SIZE / sizeof(*word); i++) WRITE_ONCE(word[i], 0);
  spin_unlock(&lock);
}

static void open_mapping(struct vm_area_struct *vma) { borrow(vma->vm_private_data, vma->vm_file); }
static void close_mapping(struct vm_area_struct *vma) { give_back(vma->vm_private_data); }

static const struct vm_operations_struct mapping_operations = {
    .open = open_mapping,
    .close = close_mapping,
};

static int map_page(struct file *file, struct vm_area_struct *vma) {
  const unsigned long index = vma->vm_pgoff;
  int error;

  if (vma_pages(vma) != 1 || index >= count || !(vma->vm_flags & VM_SHARED)) return -EINVAL;
  if (!borrow(&loans[index], file)) return -EBUSY;
  error = remap_pfn_range(vma, vma->vm_start, frame_of(index), PAGE_SIZE, vma->vm_page_prot);
  if (error) {
    give_back(&loans[index]);
    return error;
  }
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
  vma->vm_flags |= VM_DONTCOPY;
#else
  vm_flags_set(vma, VM_DONTCOPY);
#endif
  vma->vm_private_data = &loans[index];
  vma->vm_ops = &mapping_operations;
  return 0;
}

static loff_t seek(struct file *file, loff_t offset, int whence) {
  return fixed_size_llseek(file, offset, whence, count * PAGE_SIZE);
}

static const struct file_operations file_operations = {
    .owner = THIS_MODULE,
    .mmap = map_page,
    .llseek = seek,
};

static struct miscdevice device = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = "catalyst",
    .fops = &file_operations,
};

// Returns how many of the first frames Xen has taken the ordinary memory from.
static unsigned long vacate_frames(void) {
  unsigned long i;

  for (i = 0; i < count; i++) {
    xen_pfn_t frame = frame_of(i);

    clear_page(pages + i * PAGE_SIZE);
    if (xenmem_reservation_decrease(1, &frame) != 1) break;
  }
  return i;
}

// A frame that stays vacant must never be used again.
static void free_frames(unsigned long vacant) {
  unsigned long i;

  for (i = 0; i < count; i++) {
    xen_pfn_t frame = frame_of(i);

    if (i >= vacant || xenmem_reservation_increase(1, &frame) == 1)
      free_pages_exact(pages + i * PAGE_SIZE, PAGE_SIZE);
  }
}

static int take_pages(void) {
  unsigned long vacant;
  int error = -ENOMEM, tries = 0;

  pages = alloc_pages_exact(count * PAGE_SIZE, GFP_KERNEL | __GFP_NOWARN);
  if (!pages) return -ENOMEM;
  vacant = vacate_frames();
  if (vacant == count)
    while ((error = catalyst_op(XEN_CATALYST_alloc, frame_of(0), count)) == -EAGAIN &&
           tries++ < RETRIES)
      msleep(RETRY_MS);
  if (error) free_frames(vacant);
  return error;
}

static void release_pages_to_xen(void) {
  if (!catalyst_op(XEN_CATALYST_release, 0, 0)) free_frames(count);
}

static int __init start(void) {
  const long quota = xen_hvm_domain() ? catalyst_op(XEN_CATALYST_quota, 0, 0) : -ENOSYS;
  int error;

  if (quota <= 0) {
    pr_err("%s\n", quota == -ENODEV
                       ? "Xen offers no secure pages; run `catalyst-xen status` in dom0"
                       : "this is no PVH or HVM guest of a Xen with CATalyst");
    return -ENODEV;
  }
  count = quota;
  loans = kcalloc(count, sizeof(*loans), GFP_KERNEL);
  error = loans ? take_pages() : -ENOMEM;
  if (!error) {
    error = misc_register(&device);
    if (error) release_pages_to_xen();
  }
  if (error) {
    pr_err("cannot have %lu secure pages: error %d\n", count, error);
    kfree(loans);
  }
  return error;
}

static void __exit stop(void) {
  misc_deregister(&device);
  release_pages_to_xen();
  kfree(loans);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Secure pages of CATalyst, from Xen");
MODULE_LICENSE("Dual MIT/GPL");
