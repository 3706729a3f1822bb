/* The one signal handler that the kernel knows.
 *
 * Before Linux 6.12 the kernel writes a signal frame under the PKRU that the signal interrupted, so it cannot put a
 * frame of the program's into private memory. A thread's alternate stack therefore has two parts: the monitor's
 * stack, which is private, and above it a landing area. On such a kernel the landing area is under a key that the
 * program can write too. On later kernels it is private, and nothing else differs.
 *
 *     %rsp when the signal comes    the frame goes to                 and then
 *     on the monitor's stack        that stack, below %rsp            the kernel resumes it
 *     in the landing area           a place that is checked for       the process is killed
 *     anywhere else                 the top of the landing area       it is copied, and never resumed
 *
 * The monitor moves %rsp off its stack whenever it takes the program's PKRU. The program can aim %rsp at that stack,
 * but only while the stack holds nothing.
 *
 * A frame in the landing area may be the work of any thread of the program, at any moment. So the thread's state says
 * what was interrupted, and the frame gives only what the program could choose anyway: its own registers, a signal for
 * itself, the failure of an access, or the result of a delegated call. */
#include "gate/rights.inc"

/* The kernel leaves AC and NT as they were. */
.macro settle
        push $0
        popfq
        movb $SELECTOR_OPEN, %gs:GS_SELECTOR
.endm

/* From the kernel: all signals blocked, the kernel's default PKRU, and %rsp at the frame. From the program: anything,
 * but then the state is THREAD_OUTSIDE. */
label sigstack_entry
        raise wrpkru_signal
        movzbl %gs:GS_STATE, %edx
        mov %gs:GS_FRAME, %rax
        cmp %rax, %rsp
        je 1f

/* All of the frame must lie below the landing area. */
        sub $LANDING_SIZE, %rax
        cmp %rax, %rsp
        ja 3f
        cmp $THREAD_OUTSIDE, %edx
        je 3f
        mov %rsp, %rdi
        push %rdi
        settle
        call sigstack_from_monitor

/* The frame's first word, the marker, is a return address that is not 0. Where the landing area is private, that
 * shows that the kernel has just written it, and so keeps the program from replaying a domain's frame. */
1:      cmpq $0, (%rsp)
        je 3f
        movq $0, (%rsp)
        cmp $THREAD_INSIDE, %edx
        je 3f
        mov %gs:GS_STACK, %rdi
        cmova %gs:GS_SAVED_RSP, %rdi            /* the monitor has stepped out, and its stack is in use */
        sub $FRAME_SIZE, %rdi
        and $-16, %rdi
        movb $THREAD_INSIDE, %gs:GS_STATE
        mov %rsp, %rsi
        mov %rdi, %rsp
        settle
        mov $FRAME_SIZE / 8, %ecx
        rep movsq
        mov %rsp, %rdi
        mov %edx, %esi
        cmp $THREAD_INSIDE, %edx
        ja 2f
        call sigstack_from_program
        mov %gs:GS_STACK, %rsp
        jmp gate_return
2:      call sigstack_from_step_out
        jmp gate_step_back

3:      movb $THREAD_INSIDE, %gs:GS_STATE
        mov %gs:GS_STACK, %rsp
        settle
label sigstack_entry_end
        call sigstack_forged
