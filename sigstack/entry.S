/* The one signal handler that the kernel knows. */
#include "gate/rights.inc"

/* From the kernel: all signals blocked, the kernel's default PKRU, and %rsp at a frame on the thread's private
 * signal stack. From the program: anything.
 *
 * A real frame starts at one fixed place, and its first word, the marker, is a return address that is not 0.
 * The kernel puts a frame elsewhere only if the program has pointed %rsp into this stack, and the program's
 * vector registers could then spell a false frame at the fixed place. That ends here as well. */
label sigstack_entry
        raise wrpkru_signal
        cmp %gs:GS_FRAME, %rsp
        jne 2f
        cmpq $0, (%rsp)
        je 2f
        movq $0, (%rsp)
        push $0
        popfq                                   /* the kernel leaves AC and NT as they were */
        movb $SELECTOR_OPEN, %gs:GS_SELECTOR
        mov %rsp, %rdi
        cmpb $0, %gs:GS_IN_MONITOR
        jne 1f

        movb $1, %gs:GS_IN_MONITOR
        mov %gs:GS_STACK, %rsp
        call sigstack_from_program
        jmp gate_return

1:      push %rdi
        call sigstack_from_monitor

2:      mov %gs:GS_STACK, %rsp
        movb $1, %gs:GS_IN_MONITOR
        movb $SELECTOR_OPEN, %gs:GS_SELECTOR
        push $0
        popfq
        call sigstack_forged
