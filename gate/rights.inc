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
        cmpb $THREAD_OUTSIDE, %gs:GS_STATE
        je gate_tampered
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

/* Begins a routine that runs under the program's PKRU. It keeps all that it needs to return on the private stack,
 * and clears the callee-saved registers, because a signal frame may show them to the program. The routine clears
 * %rsp before `lower`, and ends at gate_step_back. So does the signal entry, in its place. */
.macro step_out state
        .irp name, rbx, rbp, r12, r13, r14, r15
        push %\name
        xor %\name, %\name
        .endr
        mov %rsp, %gs:GS_SAVED_RSP
        movb $\state, %gs:GS_STATE
.endm
#define STEP_OUT_SIZE 48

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
