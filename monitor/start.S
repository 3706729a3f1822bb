/* The monitor's first instruction, with the kernel's initial stack, which becomes the program's. */
        .section .note.GNU-stack, "", @progbits
        .text
        .globl _start
        .type _start, @function
_start: mov %rsp, %rdi
        call boot
        .size _start, . - _start
