/* Every `syscall` instruction of the monitor. backend.h declares these routines, and call.c chooses among them.
 *
 * Each routine takes six arguments in registers, and on the stack the number and a gadget. Without a gadget it
 * uses its own instruction, which the filter then allows, and which the selector guards. */
#include "gate/rights.inc"

#include <asm/prctl.h>
#include <asm/unistd.h>

#define INTERRUPTED 0x8000000000000000

/* Leaves the number in %rbx and the gadget in %r12. */
.macro prologue
        push %rbx
        push %r12
        mov 24(%rsp), %rbx
        mov 32(%rsp), %r12
        mov %rcx, %r10
.endm

.macro epilogue
        pop %r12
        pop %rbx
        ret
.endm

/* The number is in %rbx. A gadget needs no stack: it comes back through %rbx, to just after `name`. */
.macro enter_kernel name
        mov %rbx, %rax
        lea \name + 2(%rip), %rbx
        test %r12, %r12
        jz \name
        jmp *%r12
\name:  syscall
.endm

        .globl guarded_start, guarded_end
guarded_start:

label kernel_own
        prologue
        enter_kernel syscall_own
        epilogue

/* In the two windows below, a signal resumes at the label after them. The kernel restarts a call by going back
 * to its `syscall`, which is inside the window, so SA_RESTART needs nothing more. */
label kernel_wait
        prologue
label kernel_wait_window
        cmpb $0, %gs:GS_INTERRUPT
        jne kernel_wait_interrupted
        enter_kernel syscall_wait
label kernel_wait_done
        epilogue
label kernel_wait_interrupted
        movabs $INTERRUPTED, %rax
        epilogue

/* A signal after %rsp is cleared does not resume this routine: see gate_delegated_result. */
label kernel_delegate
        step_out THREAD_DELEGATING
        mov STEP_OUT_SIZE + 8(%rsp), %rbx
        mov STEP_OUT_SIZE + 16(%rsp), %r12
        mov %rcx, %r10
        mov %rdx, %r11
label kernel_delegate_window
        cmpb $0, %gs:GS_INTERRUPT
        jne kernel_delegate_interrupted
        xor %eax, %eax
        xor %esp, %esp
        lower wrpkru_delegate
        mov %r11, %rdx
        enter_kernel syscall_delegate
label kernel_delegate_done
        mov %rax, %r11
        regain wrpkru_delegated
        mov %r11, %rax
        jmp gate_step_back
label kernel_delegate_interrupted
        movabs $INTERRUPTED, %rax
        jmp gate_step_back

/* A third word on the stack is the child's %gs. All signals are blocked, so %rsp can stay where it is. */
label kernel_spawn
        prologue
        push %r13
        mov 48(%rsp), %r13
        mov %rdx, %r11
        lower wrpkru_spawn
        mov %r11, %rdx
        enter_kernel syscall_spawn
        test %rax, %rax
        jz 2f
        mov %rax, %r11
        regain wrpkru_spawned
        mov %r11, %rax
        pop %r13
        epilogue

/* A child starts with its parent's %gs, and the parent may have left the monitor by now. It has no selector
 * yet, and still has the gadget, so it can make the call that gives it a context of its own. */
label kernel_begin
        prologue
        mov 40(%rsp), %r13
2:      mov $ARCH_SET_GS, %edi
        mov %r13, %rsi
        mov $__NR_arch_prctl, %ebx
        enter_kernel syscall_begin
        test %rax, %rax
        jnz gate_tampered
        regain wrpkru_begin
        mov %gs:GS_STACK, %rsp
        call gate_begun
        jmp gate_return

/* The first argument is a frame that the kernel wrote on the monitor's stack. */
label kernel_resume
        prologue
        lea 8(%rdi), %rsp
        enter_kernel syscall_sigreturn
        hlt

guarded_end:
