ENTRY(start)
SECTIONS {
    . = 0x100000;
    .all : { *(.start) *(.text*) *(.rodata*) *(.data*) *(.bss*) }
    /DISCARD/ : { *(.init_array*) *(.eh_frame) *(.note*) }
}
