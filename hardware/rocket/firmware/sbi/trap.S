// Entry to machine mode and return from it. mscratch holds the top of the SBI layer's stack.
#define OTHERS 1,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31

  .text
  .balign 4
  .globl trap
trap:
  csrrw sp, mscratch, sp
  addi sp, sp, -8*32
  .irp n, OTHERS
  sd x\n, 8*\n(sp)
  .endr
  csrr t0, mscratch
  sd t0, 8*2(sp)
  addi t0, sp, 8*32
  csrw mscratch, t0
  mv a0, sp
  call handle_trap
  .irp n, OTHERS,2
  ld x\n, 8*\n(sp)
  .endr
  mret
