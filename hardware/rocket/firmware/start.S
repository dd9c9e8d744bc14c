// Starts a program in RAM, in machine mode.
  .section .text.start
  .globl _start
_start:
  la sp, stack_end
  j main

  .data
  .balign 64
  .space 2048
  .globl stack_end
stack_end:
