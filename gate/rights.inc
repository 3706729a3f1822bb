/* The only ways in which assembly changes PKRU, apart from the gate's entry. Any byte may be jumped to with
 * any registers, so each WRPKRU is followed by a check, and is named in checked.list. All three change %rax,
 * %rcx, %rdx and the flags. A failed check is a fault inside the monitor, which ends the process. */
#include "gate/layout.h"

.macro label name
        .globl \name
        .hidden \name
\name:
.endm

/* Take the monitor's rights. Nothing but %gs can be trusted afterwards. */
.macro raise name
        mov $PKRU_MONITOR, %eax
        xor %ecx, %ecx
        xor %edx, %edx
\name:  wrpkru
        cmp $PKRU_MONITOR, %eax
        jne gate_tampered
.endm

/* Take them back after `lower`. Only a thread that never left the monitor gets through. */
.macro regain name
        raise \name
        cmpb $1, %gs:GS_IN_MONITOR
        jne gate_tampered
.endm

/* Take the program's rights. The stack is out of reach afterwards. */
.macro lower name
        mov %gs:GS_PKRU, %eax
        xor %ecx, %ecx
        xor %edx, %edx
\name:  wrpkru
        cmp %gs:GS_PKRU, %eax
        jne gate_tampered
.endm

/* Saves or loads the twelve registers that WRPKRU does not use. They begin `struct registers`, in this order.
 * `base` is that structure's offset from %gs. */
.macro move_registers way, base
        .set .Lplace, \base
        .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx
        .ifc \way, save
        mov %\name, %gs:.Lplace
        .else
        mov %gs:.Lplace, %\name
        .endif
        .set .Lplace, .Lplace + 8
        .endr
.endm

        .section .note.GNU-stack, "", @progbits
        .text
