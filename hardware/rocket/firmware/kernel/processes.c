// Boot, traps, and which process runs.
#include "kernel.h"

#define SV39 ((uint64_t)8 << 60)

enum { FLOAT_ON = 3 << 13, TIMER_ENABLE = 1 << 7, NO_CHILD = -10 };
enum { ILLEGAL = 2, USER_CALL = 8, LOAD_FAULT = 13, STORE_FAULT = 15 };

struct process *current;
bool has_scf;
static int last_pid;

// The first four are in the order of image.py's COUNTERS.
static struct counters {
  uint64_t cycles, instructions, context_switches, traps, status, program;
} counted, at_start, region;

static struct counters so_far(void) {
  return (struct counters){
      READ_CSR(mcycle) - at_start.cycles, READ_CSR(minstret) - at_start.instructions,
      counted.context_switches - at_start.context_switches, counted.traps - at_start.traps};
}

void mark_region(bool begins) {
  if (begins) {
    region.cycles = 0;
    at_start = counted;
    at_start.cycles = READ_CSR(mcycle);
    at_start.instructions = READ_CSR(minstret);
  } else if (region.cycles == 0) {
    region = so_far();
  }
}

__attribute__((noreturn)) static void finish(int status) {
  mark_region(false);
  region.status = status;
  region.program = current != NULL ? current->program : 0;
  send_frame(FRAME_END, &region, sizeof region);
  halt();
}

void fail(int status, const char *why, uint64_t number) {
  say(FRAME_ERRORS, why, number);
  say(FRAME_ERRORS, ", at pc", READ_CSR(mepc));
  finish(status);
}

// A process gets floating point when it first uses it, so that most switches have none to save.
static void set_float(bool on) {
  WRITE_CSR(mstatus, (READ_CSR(mstatus) & ~(uint64_t)FLOAT_ON) | (on ? FLOAT_ON : 0));
}

static void enter(struct process *next) {
  current = next;
  WRITE_CSR(satp, SV39 | (uint64_t)next->page_table / PAGE);
  __asm__ volatile("sfence.vma" ::: "memory");
  set_float(next->has_float);
  if (next->has_float) load_float(next->float_state);
}

void schedule(void) {
  struct process *next = current->next;
  for (; next->waits_for != NULL || next->has_ended; next = next->next)
    if (next == current) fail(1, "deadlock: every process waits, as does number", next->pid);
  if (next != current) {
    counted.context_switches++;
    if (current->has_float) save_float(current->float_state);
    if (BOOT->flush_point == FLUSH_AT_SWITCH) scflush();
    enter(next);
  }
  ALARM = TIME + BOOT->time_slice / CYCLES_PER_TICK + 1;
}

void wake(const void *reason) {
  struct process *process = current;
  do {
    if (process->waits_for == reason) process->waits_for = NULL;
  } while ((process = process->next) != current);
}

// It takes its turn after all the others.
static void admit(struct process *process) {
  process->pid = ++last_pid;
  if (current == NULL) current = process->next = process;
  struct process *last = current;
  while (last->next != current) last = last->next;
  process->next = current;
  last->next = process;
}

long fork_process(void) {
  if (current->has_float) save_float(current->float_state);
  struct process *child = memcpy(new_page(), current, sizeof *current);
  copy_space(child);
  child->parent = current;
  child->reg[A0] = 0;
  child->reg[0] += 4;
  admit(child);
  return child->pid;
}

long wait_for_child(uint64_t status_address) {
  long result = NO_CHILD;
  for (struct process *other = current->next; other != current; other = other->next) {
    if (other->parent != current) continue;
    result = MUST_WAIT;
    if (!other->has_ended) continue;
    other->parent = NULL;
    if (status_address != 0) copy_user(status_address, &other->status, sizeof(int), WRITE);
    return other->pid;
  }
  if (result == MUST_WAIT) current->waits_for = current;
  return result;
}

void end_process(int status) {
  if (current->pid <= (int)BOOT->program_count) finish(status);
  current->status = status << 8;
  current->has_ended = true;
  wake(current->parent);
  schedule();
}

struct process *handle_trap(void) {
  const uint64_t cause = READ_CSR(mcause), value = READ_CSR(mtval);
  counted.traps++;
  if (cause == USER_CALL) {
    system_call();
  } else if (cause == TIMER_INTERRUPT) {
    schedule();
  } else if (cause == ILLEGAL && !current->has_float) {
    set_float(current->has_float = true);
    load_float(current->float_state);
  } else if (cause == ILLEGAL) {
    fail(132, "illegal instruction", value);
  } else if ((cause != LOAD_FAULT && cause != STORE_FAULT) || !grow_stack(value)) {
    fail(139, cause == 4 || cause == 6 ? "misaligned access to" : "fault on", value);
  }
  return current;
}

int main(void) {
  seed_replacement(BOOT->seed, BOOT->free_end);

  for (int index = 0; index < (int)BOOT->program_count; index++) {
    const struct boot_program *program = &BOOT->programs[index];
    struct process *process = new_page();
    process->program = index;
    process->page_table = new_page();
    process->reg[0] = program->entry;
    process->reg[SP] = program->stack_pointer;
    process->heap_end = program->heap;
    process->mappings = USER_TOP / 2;
    for (int stream = 0; stream < 3; stream++) process->descriptors[stream].kind = CONSOLE;
    for (uint64_t i = 0; i < program->range_count; i++) map_range(process, program->ranges[i]);
    admit(process);
  }
  if (current == NULL) halt();

  has_scf = BOOT->has_scf;
  if (BOOT->flush_point != FLUSH_NEVER) WRITE_CSR(CSR_FLUSH_CONFIG, BOOT->flush_config);
  WRITE_CSR(mtvec, BOOT->flush_point == FLUSH_AT_TRAP ? trap_flushing : trap_plain);
  allow_all_memory();
  WRITE_CSR(mcounteren, 7);
  WRITE_CSR(scounteren, 7);
  WRITE_CSR(medeleg, 0);
  WRITE_CSR(mideleg, 0);
  WRITE_CSR(mstatus, 0);
  WRITE_CSR(mie, TIMER_ENABLE);
  ALARM = TIME + BOOT->time_slice / CYCLES_PER_TICK;
  enter(current);
  mark_region(true);
  resume_plain(current);
}
