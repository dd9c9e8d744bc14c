/* A program for RAM. Its zeroed data is part of the image, so that nothing has to clear it. */
SECTIONS {
  . = 0x80000000;
  .text : { KEEP(*(.text.start)) *(.text*) }
  .data : ALIGN(64) { *(.rodata*) *(.srodata*) *(.data*) *(.sdata*) *(.sbss*) *(.bss*) BYTE(0) }
  . = ALIGN(4096);
  image_end = .;
  /DISCARD/ : { *(.eh_frame*) }
}
