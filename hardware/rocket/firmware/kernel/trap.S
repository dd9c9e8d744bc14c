// Entry to the kernel and return from it. mscratch holds the current process.
#define SCF 0x800
#define SAVED_SCF 256
#define OTHERS 1,3,4,5,6,7,8,9,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
#define ALL 0,2,10,OTHERS

  .macro trap name, flushes
  .balign 4
  .globl trap_\name, resume_\name
trap_\name:
  .if \flushes
  .4byte 0x0000000b // scflush
  .endif
  csrrw a0, mscratch, a0
  .irp n, 2,OTHERS
  sd x\n, 8*\n(a0)
  .endr
  csrr t0, mscratch
  sd t0, 8*10(a0)
  csrr t0, mepc
  sd t0, 0(a0)
  // The kernel's own accesses are never critical.
  lbu t0, has_scf
  beqz t0, 1f
  csrrw t0, SCF, zero
  sd t0, SAVED_SCF(a0)
1:
  la sp, stack_end
  call handle_trap
resume_\name:
  csrw mscratch, a0
  ld t0, 0(a0)
  csrw mepc, t0
  lbu t0, has_scf
  beqz t0, 1f
  ld t0, SAVED_SCF(a0)
  csrw SCF, t0
1:
  .irp n, 2,OTHERS,10
  ld x\n, 8*\n(a0)
  .endr
  .if \flushes
  .4byte 0x0000000b
  .endif
  mret
  .endm

  .text
  trap plain, 0
  trap flushing, 1

  .globl save_float, load_float
save_float:
  .irp n, ALL
  fsd f\n, 8*\n(a0)
  .endr
  frcsr t0
  sd t0, 8*32(a0)
  ret
load_float:
  .irp n, ALL
  fld f\n, 8*\n(a0)
  .endr
  ld t0, 8*32(a0)
  fscsr t0
  ret
