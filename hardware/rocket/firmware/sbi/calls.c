// The calls of the RISC-V SBI specification 2.0 that Linux makes here, and those of bench.h.
#include "bench.h"
#include "sbi.h"

enum { BASE = 0x10, TIMER = 0x54494d45, RESET = 0x53525354 };
enum { VERSION = 0, PROBE = 3, NOT_SUPPORTED = -2 };

void fail(const char *why) {
  say(FRAME_FAILURE, why, READ_CSR(mepc));
  halt();
}

static uint64_t await_job(void) {
  if (BOOT->pauses) {
    // The simulator saves its state here. Until the host's byte, no line of the job may be cached.
    CONTROL = HALT;
    while (UART >> 8 == 0) continue;
    send_frame(FRAME_OUTPUT, "", 0); // That ends the halt.
  }
  const volatile struct job *job = (const struct job *)BOOT->job;
  seed_replacement(job->seed, BOOT->memory_end);
  set_patience(job->patience);
  // Linux lets programs read only the time, unless it has perf, which would add to each switch.
  WRITE_CSR(scounteren, 7);
  return BOOT->job;
}

static uint64_t bench(const uint64_t *reg) {
  if (reg[A6] == BENCH_AWAIT_JOB) return await_job();
  if (reg[A6] == BENCH_WATCH) watch((const uint64_t *)reg[A0]);
  if (reg[A6] == BENCH_SEND) {
    send_frame((enum frame)reg[A0], (const void *)reg[A1], reg[A2]);
    if (reg[A0] == FRAME_END) halt();
  }
  return 0;
}

static uint64_t base(const uint64_t *reg) {
  if (reg[A6] == VERSION) return 2 << 24;
  return reg[A6] == PROBE && (reg[A0] == TIMER || reg[A0] == RESET);
}

void answer_call(uint64_t *reg) {
  uint64_t error = 0, value = 0;
  switch (reg[A7]) {
  case TIMER: set_timer(reg[A0]); break;
  case BASE: value = base(reg); break;
  case BENCH_EXTENSION: value = bench(reg); break;
  case RESET: fail("Linux panicked or shut down, at pc");
  default: error = NOT_SUPPORTED;
  }
  reg[A0] = error;
  reg[A1] = value;
}
