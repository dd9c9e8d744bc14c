/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
// What the SBI layer, the kernel's bench driver and programs in user mode agree on.
#ifndef LEAKLAB_BENCH_H
#define LEAKLAB_BENCH_H

// An SBI extension from the range for experiments. Addresses are physical.
enum { BENCH_EXTENSION = 0x084c4c42 };
enum bench_function {
  BENCH_SEND,     // Kind of frame, address, size.
  BENCH_WATCH,    // The address of a counter that keeps moving unless the kernel hangs.
  BENCH_AWAIT_JOB // Returns once the host has put a job in memory, with its address.
};

// A character device, whose minor number is the kind of frame that a write sends.
enum { BENCH_MAJOR = 240 };
enum bench_request {
  BENCH_TAKE_JOB = 0x4c00, // As BENCH_AWAIT_JOB.
  BENCH_FINISH,            // The argument is the status, with the program's index above bit 7.
  BENCH_SERVE              // The argument is a bench_service. It never returns.
};

// From then on the kernel itself is the victim, whenever a client yields.
struct bench_service {
  unsigned long mailbox, secrets, secret_count;
};

#endif
