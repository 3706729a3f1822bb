/* The two halves of machine_run() that C cannot express. Between them no stack is used. */
#include "tests/behaviour/support/machine.h"

#define LOW_16 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define HIGH_16 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

/* One list of moves serves both directions. */
.macro move direction, instruction, register, offset
    .ifc \direction, load
        \instruction machine_state + \offset(%rip), \register
    .else
        \instruction \register, machine_state + \offset(%rip)
    .endif
.endm

.macro move_vectors direction
    cmpl $YMM_BYTES, machine_vector_bytes(%rip)
    jb 2f
    ja 1f
    .irp n, LOW_16
        move \direction, vmovdqu, %ymm\n, (MACHINE_VECTORS+\n*ZMM_BYTES)
    .endr
    jmp 2f
1:
    .irp n, LOW_16, HIGH_16
        move \direction, vmovdqu64, %zmm\n, (MACHINE_VECTORS+\n*ZMM_BYTES)
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        move \direction, kmovq, %k\n, (MACHINE_MASKS+\n*8)
    .endr
2:
.endm

.macro move_registers direction
    .set .Loffset, MACHINE_REGISTERS
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        move \direction, mov, %\name, .Loffset
        .set .Loffset, .Loffset + 8
    .endr
.endm

    .lcomm caller_stack, 8
    .lcomm target, 8
    .text

/* void machine_enter(const void *code): loads machine_state and jumps to code. */
    .globl machine_enter
machine_enter:
    .irp name, rbx, rbp, r12, r13, r14, r15
        push %\name
    .endr
    mov %rsp, caller_stack(%rip)
    mov %rdi, target(%rip)
    fxrstor64 machine_state + MACHINE_LEGACY(%rip)
    move_vectors load
    push machine_state + MACHINE_FLAGS(%rip)
    popf
    move_registers load
    jmp *target(%rip)

/* Stores machine_state, and returns from machine_enter in the state that the ABI asks for. */
    .globl machine_return
machine_return:
    move_registers store
    mov caller_stack(%rip), %rsp
    pushf
    pop machine_state + MACHINE_FLAGS(%rip)
    cld
    fxsave64 machine_state + MACHINE_LEGACY(%rip)
    move_vectors store
    call machine_scramble
    .irp name, r15, r14, r13, r12, rbp, rbx
        pop %\name
    .endr
    ret

    .globl machine_scramble
machine_scramble:
    fninit
    push $0x1f80
    ldmxcsr (%rsp)
    pop %rax
    .irp n, LOW_16
        pxor %xmm\n, %xmm\n
    .endr
    cmpl $YMM_BYTES, machine_vector_bytes(%rip)
    jb 1f
    vzeroall
    je 1f
    .irp n, HIGH_16
        vpxord %zmm\n, %zmm\n, %zmm\n
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        kxorq %k\n, %k\n, %k\n
    .endr
1:
    ret

    .section .note.GNU-stack, "", @progbits
