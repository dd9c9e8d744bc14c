// A small kernel in machine mode, for static Linux programs in user mode. Memory is never freed.
#ifndef LEAKLAB_KERNEL_H
#define LEAKLAB_KERNEL_H

#include "device.h"

#define PAGE ((uint64_t)4096)
#define USER_TOP ((uint64_t)1 << 38)
#define STACK_BYTES ((uint64_t)8 << 20)

// What the host puts after the kernel's image. leaklab_workers/rocket/image.py writes it.
struct boot_range {
  uint64_t address, size, physical, rights; // Without `physical`, it starts as zeros.
};
struct boot_file {
  char name[48];
  uint64_t physical, size;
};
struct boot_program {
  uint64_t entry, stack_pointer, heap, range_count, file_count;
  const struct boot_range *ranges;
  const struct boot_file *files;
};
enum flush_point { FLUSH_NEVER, FLUSH_AT_SWITCH, FLUSH_AT_TRAP };
struct boot {
  uint64_t free_start, free_end, memory_is_zero;
  uint64_t flush_point, flush_config, has_scf, time_slice, seed, program_count;
  struct boot_program programs[];
};
extern const struct boot image_end;
#define BOOT (&image_end)

enum { READ = 1, WRITE = 2, EXECUTE = 4, SHARED = 8 }; // The first three are Linux's PROT_ flags.
enum { MOST_DESCRIPTORS = 200, PIPE_BYTES = 240 };
enum { SP = 2, A0 = 10, A7 = 17 };

struct pipe {
  uint64_t taken, given;
  uint8_t bytes[PIPE_BYTES];
};

struct descriptor {
  enum { CLOSED, CONSOLE, FILE, PIPE } kind;
  uint32_t position;
  void *object;
};

struct process {
  uint64_t reg[32]; // reg[0] is the pc. trap.S knows the offsets up to `scf`.
  uint64_t scf;
  uint64_t *page_table;
  const void *waits_for;
  struct process *next, *parent;
  int pid, status, program;
  bool has_float, has_ended;
  uint64_t heap_end, mappings;
  uint64_t float_state[33];
  struct descriptor descriptors[MOST_DESCRIPTORS];
};
_Static_assert(sizeof(struct process) <= PAGE, "a process is one page");

extern struct process *current;

// memory.c
void *new_page(void);
void map_range(struct process *process, struct boot_range range);
void unmap_range(uint64_t address, uint64_t size);
void copy_space(struct process *to);
bool grow_stack(uint64_t address);
// Null unless the current process has that right there.
uint8_t *user_byte(uint64_t address, int right);
bool copy_user(uint64_t address, void *bytes, size_t size, int right);
void *memcpy(void *to, const void *from, size_t size);

// processes.c
void schedule(void);
void wake(const void *reason);
long fork_process(void);
long wait_for_child(uint64_t status_address);
void end_process(int status);
void mark_region(bool begins);
// Ends the run, with the status that a shell would give.
__attribute__((noreturn)) void fail(int status, const char *why, uint64_t number);

// calls.c
#define MUST_WAIT (-512L) // The call is made again once `waits_for` has been woken.
void system_call(void);

// trap.S
void trap_plain(void), trap_flushing(void), save_float(uint64_t *), load_float(const uint64_t *);
__attribute__((noreturn)) void resume_plain(struct process *);

#endif
