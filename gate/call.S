/* Every `syscall` instruction of the monitor. The filter allows mediated calls from here alone, and the
 * backend lets them through only while the selector is open. call.h has the contracts. */
#include "gate/rights.inc"

#include <asm/prctl.h>
#include <asm/unistd.h>

#define INTERRUPTED 0x8000000000000000

        .globl guarded_start, guarded_end
guarded_start:

label gate_syscall
        mov %rcx, %r10
        mov 8(%rsp), %rax
syscall_own:
        syscall
        ret

/* In both windows below, a signal resumes at the label after them. The kernel restarts a call by going back
 * to its `syscall`, which is inside the window, so SA_RESTART needs nothing more. */
label gate_wait
        mov %rcx, %r10
        mov 8(%rsp), %rax
        cmpb $0, %gs:GS_INTERRUPT
        jne gate_wait_interrupted
syscall_wait:
        syscall
label gate_wait_done
        ret
label gate_wait_interrupted
        movabs $INTERRUPTED, %rax
        ret

label gate_delegate
        mov %rcx, %r10
        mov %rdx, %r11
        cmpb $0, %gs:GS_INTERRUPT
        jne gate_delegate_interrupted
        mov 8(%rsp), %ecx
        shl $32, %rcx                           /* the number rides in the half that WRPKRU ignores */
        mov %gs:GS_PKRU, %eax
        xor %edx, %edx
wrpkru_delegate:
        wrpkru
        cmp %gs:GS_PKRU, %eax
        jne gate_tampered
        shr $32, %rcx
        mov %ecx, %eax
        mov %r11, %rdx
syscall_delegate:
        syscall
label gate_delegate_done
        mov %rax, %r11
1:      regain wrpkru_delegated
        mov %r11, %rax
        ret
label gate_delegate_interrupted
        movabs $INTERRUPTED, %r11
        jmp 1b

/* %rdi, %rsi, %rdx, %rcx, %r8: the call's arguments; %r9: the child's %gs; on the stack: the number. */
label gate_spawn
        push %rbx
        mov 16(%rsp), %rbx
        mov %rcx, %r10
        mov %rdx, %r11
        lower wrpkru_spawn
        mov %r11, %rdx
        mov %rbx, %rax
syscall_spawn:
        syscall
        mov %r9, %rdi
        test %rax, %rax
        jz gate_begin
        mov %rax, %r11
        regain wrpkru_spawned
        mov %r11, %rax
        pop %rbx
        ret

/* A child starts with its parent's %gs, and the parent may have left the monitor by now. It has no selector
 * yet, so it can make the call that gives it a context of its own; any thread of the program traps on it. */
label gate_begin
        mov %rdi, %rsi
        mov $ARCH_SET_GS, %edi
        mov $__NR_arch_prctl, %eax
syscall_begin:
        syscall
        test %rax, %rax
        jnz gate_tampered
        regain wrpkru_begin
        mov %gs:GS_STACK, %rsp
        call monitor_begin
        jmp gate_return

/* %rsp: just above the start of a frame that the kernel wrote. */
label gate_sigreturn
        mov $__NR_rt_sigreturn, %eax
syscall_sigreturn:
        syscall
        hlt

guarded_end:
