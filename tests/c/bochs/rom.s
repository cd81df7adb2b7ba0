# A 2 MB ROM that takes the CPU from reset to 64-bit mode, enables whatever vector registers it has,
# and runs a copy of the program.
        .set ROM, 0xf0000               # where its last 64 KB also appear
        .set PAGES, 0x1000
        .set PROGRAM, 0x100000

program:
        .incbin "program.bin"
end:
        .org 0x1f0000
        .code16
start:  lgdtl %cs:table - start
        mov $0x40620, %eax              # PAE, SSE and XSAVE
        mov %eax, %cr4
        movl $PAGES + 0x1003, PAGES     # the first 4 MB map to themselves, and the next 2 to the ROM
        movl $PAGES + 0x2003, PAGES + 0x1000
        movl $0x000083, PAGES + 0x2000
        movl $0x200083, PAGES + 0x2008
        movl $0xffe00083, PAGES + 0x2010
        mov $PAGES, %eax
        mov %eax, %cr3
        mov $0xc0000080, %ecx           # long mode
        rdmsr
        or $0x100, %eax
        wrmsr
        mov $0x80000033, %eax           # paging, protection and the FPU
        mov %eax, %cr0
        ljmpl $8, $ROM + long - start

        .code64
long:   mov $13, %eax
        xor %ecx, %ecx
        cpuid                           # the state that this CPU can save
        and $0xe7, %eax
        xor %edx, %edx
        xor %ecx, %ecx
        xsetbv
        mov $0x400000, %esi
        mov $PROGRAM, %edi
        mov $end - program, %ecx
        rep movsb
        mov $0x90000 - 8, %esp
        mov $PROGRAM, %eax
        jmp *%rax

segments:
        .quad 0, 0x00209b0000000000
table:  .word 15
        .long ROM + segments - start

        .code16
        .org 0x1ffff0                   # where the CPU starts
        ljmp $ROM >> 4, $0
        .org 0x200000
