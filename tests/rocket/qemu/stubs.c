// FaSe's instruction and registers for QEMU, which traps on them. A flush is only counted.
#include "sbi/sbi.h"

enum { SCFLUSH = 0x0b, SYSTEM = 0x73, CSRRW = 1, CSRRS = 2, IMMEDIATE = 4, FROM_KERNEL = 1 << 11 };
// Programs read these three, which no hardware has.
enum { CSR_FLUSHES = 0x801, CSR_CRITICAL_FLUSHES, CSR_CONFIG_COPY };

static uint64_t scf, config, flushes, critical_flushes;

bool stand_in_for(uint32_t instruction, uint64_t *reg) {
  const bool is_kernel = (READ_CSR(mstatus) & FROM_KERNEL) != 0;
  if (instruction == SCFLUSH && is_kernel) {
    flushes++;
    critical_flushes += scf;
    return true;
  }
  if ((instruction & 0x7f) != SYSTEM) return false;
  uint64_t *csr = NULL;
  switch (instruction >> 20) {
  case CSR_SCF: csr = &scf; break;
  case CSR_FLUSH_CONFIG: csr = is_kernel ? &config : NULL; break;
  case CSR_FLUSHES: csr = &flushes; break;
  case CSR_CRITICAL_FLUSHES: csr = &critical_flushes; break;
  case CSR_CONFIG_COPY: csr = &config; break;
  default: break;
  }
  if (csr == NULL) return false;
  const uint32_t kind = instruction >> 12 & 7, source = instruction >> 15 & 31;
  const uint64_t given = kind & IMMEDIATE || source == 0 ? source : reg[source], old = *csr;
  *csr = (kind & 3) == CSRRW ? given : (kind & 3) == CSRRS ? old | given : old & ~given;
  reg[instruction >> 7 & 31] = old;
  return true;
}
