/* Rocket starts 64 bytes into its ROM. */
SECTIONS {
  . = 0x10040;
  .text : { *(.text.start) *(.text*) }
  /DISCARD/ : { *(.eh_frame*) }
}
