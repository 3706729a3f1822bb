/* The call gate: the way from a stub into the monitor, and the one way out of the monitor to the program.
 *
 * The program can jump to any byte here with any registers. So each WRPKRU is followed by a check of its value,
 * and nothing but %gs is trusted after one. A signal can arrive at any instruction; the labels mark the stages,
 * and sigstack/arrive.c and call.c tell them apart. While %rsp is not on the monitor's stack, the registers hold
 * nothing of the monitor's, because a signal frame may then show them to the program. */
#include "gate/rights.inc"

/* From a stub, under the program's PKRU:
 *     %eax   the call's number        %rcx   the site's index << 32        %r11   the program's %rdx
 * All else is the program's. There is no stack, and the flags must survive. WRPKRU reads only the low halves
 * of %rax, %rcx and %rdx, so the high halves carry the number and the index across it.
 * Up to gate_entered, a signal winds the thread back to the site. */
label gate_entry
        mov %eax, %edx
        bswap %rdx
label gate_packed
        mov $PKRU_MONITOR, %eax
wrpkru_entry:
        wrpkru
        lea -PKRU_MONITOR(%rcx, %rax), %rcx     /* WRPKRU faults unless %ecx is 0 */
        jecxz 1f
        jmp gate_tampered
1:      movb $THREAD_BORDER, %gs:GS_STATE
        mov %rsp, %gs:GS_RSP
        mov %gs:GS_STACK, %rsp
label gate_entered
        movb $THREAD_INSIDE, %gs:GS_STATE
        pushfq
        movb $SELECTOR_OPEN, %gs:GS_SELECTOR
        pop %rax
        mov %rax, %gs:GS_FLAGS
        test $FLAGS_UNSAFE, %eax
        jz 2f
        push $0
        popfq
2:      cmpb $0, %gs:GS_DOMAIN                  /* a domain's registers must not be saved where these are */
        jne domain_switch_strayed
        bswap %rdx
        mov %rdx, %gs:GS_RAX
        mov %r11, %gs:GS_RDX
        move_registers save, GS_R8
        movq $USER_CS, %gs:GS_CS
        shr $32, %rcx
        mov %ecx, %edi
        call monitor_enter

/* Only iretq can change the mode, or set the trap flag without a trap in here. It is much slower. */
.macro jump_if_unusual target
        mov %gs:GS_FLAGS, %eax
        and $FLAGS_UNUSUAL, %eax
        or %gs:GS_CS, %eax
        cmp $USER_CS, %eax
        jne \target
.endm

.macro load_registers
        mov %gs:GS_RAX, %rax
        mov %gs:GS_RCX, %rcx
        mov %gs:GS_RDX, %rdx
.endm

/* Inside the monitor, at the top of its stack. Goes on with the program's saved registers. */
label gate_return
        movb $THREAD_INSIDE, %gs:GS_STATE
        call sigstack_finish
        jump_if_unusual 4f
/* A signal from here to gate_left resumes at gate_return, so none is left held. */
label gate_leaving
        cmpb $0, %gs:GS_INTERRUPT
        jne gate_return
        move_registers load, GS_R8
        xor %ecx, %ecx
        xor %edx, %edx
        movb $THREAD_BORDER, %gs:GS_STATE
        xor %esp, %esp
/* From here to gate_end, a signal is delivered as if the saved registers were loaded already. */
label gate_left
        movb $SELECTOR_CLOSED, %gs:GS_SELECTOR
        movb $THREAD_OUTSIDE, %gs:GS_STATE
        lower wrpkru_exit
        jump_if_unusual 3f
        movzwl %gs:GS_FLAGS, %eax
        xchg %al, %ah
        shl $4, %al
        add $0x80, %al                          /* overflows if the saved overflow flag is set */
        sahf
        load_registers
        mov %gs:GS_RSP, %rsp
        jmp *%gs:GS_RIP
3:      load_registers
        mov %gs:GS_IRET_ADDRESS, %rsp
        iretq
label gate_end

4:      mov %gs:GS_RIP, %rax
        mov %rax, %gs:GS_IRET
        mov %gs:GS_CS, %rax
        mov %rax, %gs:GS_IRET + 8
        mov %gs:GS_FLAGS, %rax
        mov %rax, %gs:GS_IRET + 16
        mov %gs:GS_RSP, %rax
        mov %rax, %gs:GS_IRET + 24
        movq $USER_SS, %gs:GS_IRET + 32
        jmp gate_leaving

/* Every failed check ends here. The fault is inside the monitor, which kills the process for it. */
label gate_tampered
        hlt
