MEMORY
{
    flash (rx) : ORIGIN = 0, LENGTH = 256K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS
{
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
    .data : { *(.data*) *(.bss*) } > ram
}
ASSERT(SIZEOF(.data) == 0, "main.c has no start-up code for static variables")
stack_top = ORIGIN(ram) + LENGTH(ram);
