// The least of a toolstack: it starts this same kernel and program as a PVH guest.
#include <elf.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "checks.h"

#include <public/arch-x86/hvm/start_info.h>
#include <public/domctl.h>
#include <public/elfnote.h>

enum { START_FRAME = 0x91, INITRD_FRAME = 0x4000, HUGE_ORDER = 9, HIGH_MEMORY = 1 << 20 };
enum { POLLS = 12000, POLL_MICROSECONDS = 25000 };

// Its console is Xen's log. Hypercalls come straight from the program, as a hostile guest's might.
#define COMMAND_LINE                                                                               \
  "earlyprintk=xen,keep loglevel=5 panic=-1 acpi=off tsc=reliable xen_privcmd.unrestricted=1 -- "  \
  "guest"

long domctl(domid_t id, uint32_t cmd, struct xen_domctl *request) {
  request->cmd = cmd;
  request->domain = id;
  request->interface_version = XEN_DOMCTL_INTERFACE_VERSION;
  return hypercall(__HYPERVISOR_domctl, (uintptr_t)request, 0, 0);
}

// Null if Xen refuses any of the frames.
static void *map_frames(domid_t id, xen_pfn_t first, uint32_t count) {
  static xen_pfn_t frames[GUEST_FRAMES];
  static int errors[GUEST_FRAMES];
  const size_t size = (size_t)count * PAGE;
  if (size == 0 || count > GUEST_FRAMES) return NULL;
  for (uint32_t i = 0; i < count; i++) frames[i] = first + i, errors[i] = 0;
  struct {
    uint32_t count;
    domid_t id;
    void *address;
    xen_pfn_t *frames;
    int *errors;
  } batch = {count, id, mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, privcmd(), 0), frames,
             errors};
  int failed = ioctl(privcmd(), _IOC(_IOC_NONE, 'P', 4, sizeof batch), &batch);
  for (uint32_t i = 0; i < count; i++) failed |= errors[i];
  if (failed) munmap(batch.address, size);
  return failed ? NULL : batch.address;
}

bool dom0_can_map(struct guest guest, xen_pfn_t frame) {
  void *page = map_frames(guest.id, frame, 1);
  return page != NULL && munmap(page, PAGE) == 0;
}

static void copy_in(domid_t id, uint64_t address, const void *from, size_t size) {
  const uint32_t frames = (address % PAGE + size + PAGE - 1) / PAGE;
  char *to = map_frames(id, address / PAGE, frames);
  if (to == NULL) fail("a guest's memory can be mapped");
  memcpy(to + address % PAGE, from, size);
  munmap(to, (size_t)frames * PAGE);
}

static const char *map_file(const char *path, size_t *size) {
  const int file = open(path, O_RDONLY);
  if (file < 0) fail("dom0 has a kernel and an initrd for its guests");
  *size = lseek(file, 0, SEEK_END);
  const char *contents = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  return contents;
}

static domid_t create(void) {
  struct xen_domctl request = {.u.createdomain = {
                                   .flags = XEN_DOMCTL_CDF_hvm | XEN_DOMCTL_CDF_hap,
                                   .max_vcpus = 1,
                                   .max_evtchn_port = 1023,
                                   .max_grant_frames = -1,
                                   .max_maptrack_frames = -1,
                                   .grant_opts = XEN_DOMCTL_GRANT_version(1),
                                   .arch.emulation_flags = XEN_X86_EMU_LAPIC,
                               }};
  REQUIRE_EQUAL(domctl(0, XEN_DOMCTL_createdomain, &request), 0);
  const domid_t id = request.domain;
  request = (struct xen_domctl){.u.max_vcpus.max = 1};
  REQUIRE_EQUAL(domctl(id, XEN_DOMCTL_max_vcpus, &request), 0);
  request = (struct xen_domctl){.u.max_mem.max_memkb = (GUEST_FRAMES + 256UL) * 4};
  REQUIRE_EQUAL(domctl(id, XEN_DOMCTL_max_mem, &request), 0);
  request = (struct xen_domctl){.u.paging_mempool.size = 2 << 20};
  REQUIRE_EQUAL(domctl(id, XEN_DOMCTL_set_paging_mempool_size, &request), 0);

  xen_pfn_t extents[GUEST_FRAMES >> HUGE_ORDER];
  const long count = GUEST_FRAMES >> HUGE_ORDER;
  for (long i = 0; i < count; i++) extents[i] = i << HUGE_ORDER;
  struct xen_memory_reservation all = {{extents}, count, HUGE_ORDER, .domid = id};
  REQUIRE_EQUAL(hypercall(__HYPERVISOR_memory_op, XENMEM_populate_physmap, (uintptr_t)&all, 0),
                count);
  return id;
}

static uint32_t entry_in_notes(const char *at, const char *end) {
  while (at < end) {
    const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
    const char *name = at + sizeof *note, *value = name + (note->n_namesz + 3 & ~3U);
    if (note->n_type == XEN_ELFNOTE_PHYS32_ENTRY && strcmp(name, "Xen") == 0)
      return *(const uint32_t *)value;
    at = value + (note->n_descsz + 3 & ~3U);
  }
  return 0;
}

// Returns its entry point.
static uint32_t load_kernel(domid_t id) {
  size_t size;
  const char *file = map_file("/kernel", &size);
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)(file + header->e_phoff);
  uint32_t entry = 0;
  for (const Elf64_Phdr *each = segments; each < segments + header->e_phnum; each++) {
    const char *start = file + each->p_offset;
    if (each->p_type == PT_LOAD) copy_in(id, each->p_paddr, start, each->p_filesz);
    if (each->p_type == PT_NOTE) entry = entry_in_notes(start, start + each->p_filesz);
  }
  munmap((void *)file, size);
  REQUIRE(entry != 0);
  return entry;
}

static void load_start_info(domid_t id) {
  size_t size;
  const char *initrd = map_file("/initrd", &size);
  copy_in(id, (uint64_t)INITRD_FRAME * PAGE, initrd, size);
  munmap((void *)initrd, size);

  const uint64_t at = (uint64_t)START_FRAME * PAGE, top = (uint64_t)GUEST_FRAMES * PAGE;
  const struct start {
    struct hvm_start_info info;
    struct hvm_modlist_entry initrd;
    struct hvm_memmap_table_entry memory[2];
    char command_line[sizeof COMMAND_LINE];
  } start = {
      {.magic = XEN_HVM_START_MAGIC_VALUE,
       .version = 1,
       .nr_modules = 1,
       .modlist_paddr = at + offsetof(struct start, initrd),
       .cmdline_paddr = at + offsetof(struct start, command_line),
       .memmap_paddr = at + offsetof(struct start, memory),
       .memmap_entries = 2},
      {.paddr = (uint64_t)INITRD_FRAME * PAGE, .size = size},
      {{0, (uint64_t)MAILBOX_FRAME * PAGE, XEN_HVM_MEMMAP_TYPE_RAM},
       {HIGH_MEMORY, top - HIGH_MEMORY, XEN_HVM_MEMMAP_TYPE_RAM}},
      COMMAND_LINE,
  };
  copy_in(id, at, &start, sizeof start);
}

static uint8_t checksum(const uint8_t *bytes, size_t size) {
  uint8_t sum = 0;
  while (size-- > 0) sum -= bytes[size];
  return sum;
}

// Linux starts its timer only if the firmware lists a CPU. This is Intel's MP table, with one.
static void load_cpu_table(domid_t id) {
  enum { AT = 0xf0000, POINTER = 16, HEADER = 44, CPU = 20 };
  uint8_t pointer[POINTER] = {'_', 'M', 'P', '_', POINTER, 0, AT >> 16, 0, 1, 4};
  uint8_t table[HEADER + CPU] = {
      'P',
      'C',
      'M',
      'P',
      sizeof table,
      0,
      4,
      [34] = 1, // One entry.
      [38] = 0xe0,
      0xfe, // The local APIC's address.
      [HEADER + 2] = 0x14,
      3, // Its version; the CPU is enabled, and boots.
  };
  pointer[10] = checksum(pointer, sizeof pointer);
  table[7] = checksum(table, sizeof table);
  copy_in(id, AT, pointer, sizeof pointer);
  copy_in(id, AT + POINTER, table, sizeof table);
}

// The state that the PVH boot protocol asks for, after the header of the domain's own state.
static void set_registers(domid_t id, uint32_t entry) {
  static uint8_t saved[16 * PAGE];
  struct xen_domctl request = {.u.hvmcontext = {.size = sizeof saved, .buffer.p = saved}};
  REQUIRE_EQUAL(domctl(id, XEN_DOMCTL_gethvmcontext, &request), 0);
  struct {
    char header[sizeof(struct hvm_save_descriptor) + HVM_SAVE_LENGTH(HEADER)];
    struct hvm_save_descriptor descriptor;
    HVM_SAVE_TYPE(CPU) cpu;
    struct hvm_save_descriptor end;
  } state = {
      .descriptor = {HVM_SAVE_CODE(CPU), 0, HVM_SAVE_LENGTH(CPU)},
      .cpu = {.rip = entry, .rbx = (uint64_t)START_FRAME * PAGE, .cr0 = 0x11},
  };
  memcpy(state.header, saved, sizeof state.header);
  state.cpu.cs_limit = state.cpu.ds_limit = state.cpu.es_limit = state.cpu.ss_limit = UINT32_MAX;
  state.cpu.ds_arbytes = state.cpu.es_arbytes = state.cpu.ss_arbytes = 0xc93;
  state.cpu.cs_arbytes = 0xc9b;
  state.cpu.tr_limit = 0x67;
  state.cpu.tr_arbytes = 0x8b;
  request = (struct xen_domctl){.u.hvmcontext = {.size = sizeof state, .buffer.p = (void *)&state}};
  REQUIRE_EQUAL(domctl(id, XEN_DOMCTL_sethvmcontext, &request), 0);
}

struct guest start_guest(void) {
  const domid_t id = create();
  const struct mailbox empty = {0};
  copy_in(id, (uint64_t)MAILBOX_FRAME * PAGE, &empty, sizeof empty);
  load_start_info(id);
  load_cpu_table(id);
  set_registers(id, load_kernel(id));
  REQUIRE_EQUAL(domctl(id, XEN_DOMCTL_unpausedomain, &(struct xen_domctl){0}), 0);
  return (struct guest){id, map_frames(id, MAILBOX_FRAME, 1)};
}

void destroy_guest(struct guest guest) {
  munmap(guest.mailbox, PAGE);
  REQUIRE_EQUAL(domctl(guest.id, XEN_DOMCTL_destroydomain, &(struct xen_domctl){0}), 0);
}

static uint32_t flags_of(struct guest guest) {
  struct xen_domctl request = {0};
  const long result = domctl(guest.id, XEN_DOMCTL_getdomaininfo, &request);
  if (result != 0) REQUIRE_EQUAL(result, 0);
  return request.u.getdomaininfo.flags;
}

bool is_paused(struct guest guest) { return flags_of(guest) & XEN_DOMINF_paused; }

long ask(struct guest guest, enum order order, long a, long b, long c) {
  struct mailbox *mailbox = guest.mailbox;
  mailbox->a = a, mailbox->b = b, mailbox->c = c;
  mailbox->order = order;
  for (int polls = 0; mailbox->order != NO_ORDER; polls++) {
    const uint32_t flags = flags_of(guest);
    if (flags & XEN_DOMINF_shutdown) fail("a guest has crashed");
    if (flags & (XEN_DOMINF_dying | XEN_DOMINF_paused)) fail("Xen has stopped a guest");
    if (polls == POLLS) fail("a guest does not answer");
    usleep(POLL_MICROSECONDS);
  }
  return mailbox->answer;
}
