// What the checks need from the guest: its CPUs, and the emulated register.
#ifndef PREFENCE_GUEST_H
#define PREFENCE_GUEST_H

#include <stdbool.h>

// Cores 0 and 1 have two threads each. FIRMWARE and MASK are those of prefence_emulation.c.
enum { CPUS = 4, SIBLING = 1, OTHER_CORE = 2, FIRMWARE = 0x102, MASK = 0xf };

#define REGISTER "/sys/kernel/debug/prefence/register"
#define ACCESSES "/sys/kernel/debug/prefence/accesses"

void mount_file_systems(void);
long read_number(const char *path); // -1 if it cannot be read
bool write_text(const char *path, const char *text);
void pin(int cpu);
int set_flag(unsigned long value); // 0 or an errno
bool is_off(void);                 // on the calling CPU

// Counts one observation, and if it is false fails the current check.
#define EXPECT(condition) observe(condition, #condition)
void observe(bool held, const char *what);
void run_check(const char *name, void (*check)(void));

#endif
