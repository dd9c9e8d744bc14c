// The Linux system calls that leaklab's programs, and others that only compute, need.
#include "kernel.h"

enum { NO_ENTRY = -2, BAD_DESCRIPTOR = -9, FAULT = -14, INVALID = -22, TOO_MANY_FILES = -24 };
enum { NOT_A_TERMINAL = -25, NOT_IMPLEMENTED = -38 };

static struct descriptor *descriptor_of(uint64_t number) {
  const bool open = number < MOST_DESCRIPTORS && current->descriptors[number].kind != CLOSED;
  return open ? &current->descriptors[number] : NULL;
}

static int install(struct descriptor descriptor) {
  for (int number = 0; number < MOST_DESCRIPTORS; number++) {
    if (current->descriptors[number].kind != CLOSED) continue;
    current->descriptors[number] = descriptor;
    return number;
  }
  return TOO_MANY_FILES;
}

static long open_file(uint64_t path) {
  const struct boot_program *program = &BOOT->programs[current->program];
  for (const struct boot_file *file = program->files; file < program->files + program->file_count;
       file++) {
    const uint8_t *letter;
    for (int i = 0; (letter = user_byte(path + i, READ)) && *letter == (uint8_t)file->name[i]; i++)
      if (*letter == 0) return install((struct descriptor){FILE, 0, (void *)file});
  }
  return NO_ENTRY;
}

static long make_pipe(uint64_t address) {
  static struct pipe *spare;
  if ((uintptr_t)spare % PAGE == 0) spare = new_page();
  const struct descriptor end = {PIPE, 0, spare++};
  int numbers[2];
  for (int i = 0; i < 2; i++) numbers[i] = install(end);
  if (numbers[1] < 0) return TOO_MANY_FILES;
  return copy_user(address, numbers, sizeof numbers, WRITE) ? 0 : FAULT;
}

// `right` is what the call needs of the process's memory: WRITE for a read, READ for a write.
static long use_pipe(struct pipe *pipe, uint64_t address, uint64_t size, int right) {
  const uint64_t held = pipe->given - pipe->taken, most = right == WRITE ? held : PIPE_BYTES - held;
  uint64_t *count = right == WRITE ? &pipe->taken : &pipe->given;
  if (most == 0) return current->waits_for = pipe, MUST_WAIT;
  if (size > most) size = most;
  for (uint64_t done = 0, part; done < size; done += part, *count += part) {
    part = PIPE_BYTES - *count % PIPE_BYTES;
    if (part > size - done) part = size - done;
    if (!copy_user(address + done, pipe->bytes + *count % PIPE_BYTES, part, right)) return FAULT;
  }
  wake(pipe);
  return (long)size;
}

static long transfer(uint64_t number, uint64_t address, uint64_t size, int right) {
  struct descriptor *descriptor = descriptor_of(number);
  if (descriptor == NULL || (descriptor->kind == FILE && right == READ)) return BAD_DESCRIPTOR;
  if (size == 0 || (descriptor->kind == CONSOLE && right == WRITE)) return 0;
  if (descriptor->kind == PIPE) return use_pipe(descriptor->object, address, size, right);
  if (descriptor->kind == FILE) {
    const struct boot_file *file = descriptor->object;
    if (size > file->size - descriptor->position) size = file->size - descriptor->position;
    if (!copy_user(address, (char *)file->physical + descriptor->position, size, WRITE))
      return FAULT;
    descriptor->position += size;
    return (long)size;
  }
  for (uint64_t done = 0, part; done < size; done += part) {
    const uint8_t *bytes = user_byte(address + done, READ);
    if (bytes == NULL) return FAULT;
    part = PAGE - (address + done) % PAGE;
    if (part > size - done) part = size - done;
    send_frame(number == 2 ? FRAME_ERRORS : FRAME_OUTPUT, bytes, part);
  }
  return (long)size;
}

// Only the first part that is not empty, as a short transfer.
static long transfer_vector(const uint64_t *a, int right) {
  uint64_t part[2] = {0, 0};
  for (uint64_t i = 0; i < a[2] && part[1] == 0; i++)
    if (!copy_user(a[1] + i * sizeof part, part, sizeof part, READ)) return FAULT;
  return transfer(a[0], part[0], part[1], right);
}

static long map(const uint64_t *a) {
  enum { MAP_SHARED = 1, FIXED = 0x10, ANONYMOUS = 0x20 };
  struct boot_range range = {a[3] & FIXED ? a[0] : current->mappings, (a[1] + PAGE - 1) & -PAGE, 0,
                             READ | WRITE | (a[3] & MAP_SHARED ? SHARED : 0)};
  if ((a[3] & ANONYMOUS) == 0) {
    const struct descriptor *descriptor = descriptor_of(a[4]);
    if (descriptor == NULL || descriptor->kind != FILE) return BAD_DESCRIPTOR;
    const struct boot_file *file = descriptor->object;
    if (a[5] > file->size || a[1] > ((file->size + PAGE - 1) & -PAGE) - a[5]) return INVALID;
    if ((a[2] & WRITE) != 0 && (a[3] & MAP_SHARED) == 0) return INVALID;
    range.physical = file->physical + a[5];
    range.rights = (a[2] & 7) | SHARED;
  }
  if ((a[3] & FIXED) == 0) current->mappings += range.size;
  map_range(current, range);
  return (long)range.address;
}

static long set_break(uint64_t wanted) {
  const uint64_t mapped = (current->heap_end + PAGE - 1) & -PAGE;
  if (wanted > current->heap_end && wanted < USER_TOP / 2) {
    if (wanted > mapped)
      map_range(current, (struct boot_range){mapped, wanted - mapped, 0, READ | WRITE});
    current->heap_end = wanted;
  }
  return (long)current->heap_end;
}

static long answer(uint64_t number, const uint64_t *a) {
  enum { END_REGION = 31, BEGIN_REGION = 32, SIGCHLD = 17 };
  uint64_t one_cpu = 1;
  switch (number) {
  case 29: return NOT_A_TERMINAL;
  case 56: return open_file(a[1]);
  case 57: return descriptor_of(a[0]) ? current->descriptors[a[0]].kind = CLOSED : BAD_DESCRIPTOR;
  case 59: return make_pipe(a[0]);
  case 63: return transfer(a[0], a[1], a[2], WRITE);
  case 64: return transfer(a[0], a[1], a[2], READ);
  case 65: return transfer_vector(a, WRITE);
  case 66: return transfer_vector(a, READ);
  case 96:  // set_tid_address
  case 172: // getpid
  case 178: return current->pid;
  case 123: return copy_user(a[2], &one_cpu, sizeof one_cpu, WRITE) ? 8 : FAULT;
  case 167:
    if (a[0] != END_REGION && a[0] != BEGIN_REGION) return INVALID;
    return mark_region(a[0] == BEGIN_REGION), 0;
  case 214: return set_break(a[0]);
  case 215: return unmap_range(a[0], a[1]), 0;
  case 220:
    if (a[0] != SIGCHLD) fail(1, "Rocket's kernel has no threads; clone's flags are", a[0]);
    return fork_process();
  case 222: return map(a);
  case 260: return wait_for_child(a[1]);
  case 122: // sched_setaffinity
  case 124: // sched_yield
  case 135: // rt_sigprocmask
  case 226: // mprotect
  case 233: return 0;
  case 62:                          // lseek
  case 216: return NOT_IMPLEMENTED; // mremap
  default: fail(1, "Rocket's kernel has no system call", number);
  }
}

void system_call(void) {
  enum { EXIT = 93, EXIT_GROUP = 94, YIELD = 124 };
  uint64_t *reg = current->reg;
  if (reg[A7] == EXIT || reg[A7] == EXIT_GROUP) return end_process((int)reg[A0] & 0xff);
  const long result = answer(reg[A7], reg + A0);
  if (result != MUST_WAIT) {
    reg[A0] = result;
    reg[0] += 4;
  }
  if (result == MUST_WAIT || reg[A7] == YIELD) schedule();
}
