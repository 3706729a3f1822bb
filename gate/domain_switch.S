/* The way into a domain and back. A domain is trusted no more than the program: the thread counts as outside
 * the monitor, its selector stays closed, and GS_DOMAIN says whose registers these are. Any byte here may be
 * jumped to with any registers.
 *
 * sigstack/domain_switch.c takes every signal that arrives in this code, and tells its stages apart by their
 * labels. Domains need a kernel that can write a signal frame to private memory, so no frame shows their
 * registers, and %rsp may stay on the monitor's stack under their PKRU. Where the code needs
 * the monitor it runs `hlt`, whose fault goes there too.
 *
 * A confined domain is hostile, and its other threads can rewrite this thread's stack at any moment. So all that
 * protects its caller is done under the monitor's PKRU, and rests only on the private part of the context. */
#include "gate/rights.inc"

#define MXCSR_DEFAULT 0x1f80

/* Clears every vector register that a domain can have changed; no program gets AMX or APX. XGETBV could tell which
 * are in use, but it takes nearly as long as two WRPKRU. */
.macro scrub_vectors name
        vzeroall
        fnstsw %ax
        test %al, %al
        jz 3f
        fnclex
3:      .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        pxor %mm\n, %mm\n
        .endr
        emms
        fildl %gs:GS_PKRU                       /* for the x87's condition codes, and its last addresses */
        ficompl %gs:GS_PKRU
        cmpb $0, %gs:GS_AVX512
        je 4f
label \name
        .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        vpxord %xmm\n, %xmm\n, %xmm\n
        .endr
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        kxorw %k\n, %k\n, %k\n
        .endr
4:
.endm

/* From lz_domain_call6, by an eight-byte jump, under the program's PKRU:
 *     %r10   the handle        %rdi, %rsi, %r8, %r9, %r13, %r14   the arguments        %r11   the address after the jump
 * Comes back with the result in %rax. Only %rsp, %rbp and the floating-point controls survive. lz_domain_call gives
 * four arguments, and starts at the first label. Up to domain_switch_entered, a signal winds the thread back to the jump. */
label domain_switch_enter
        xor %r13d, %r13d
        xor %r14d, %r14d
label domain_switch_enter_six
        raise wrpkru_cross
        cmpb $0, %gs:GS_DOMAIN
        jne domain_switch_stuck
        movzwl %r10w, %ebx
        cmp domain_entry_count(%rip), %ebx
        jae domain_switch_stuck
        shl $DOMAIN_ENTRY_SHIFT, %ebx
        add domain_entries(%rip), %rbx
        cmp DOMAIN_ENTRY_HANDLE(%rbx), %r10
        jne domain_switch_stuck
        movzwl DOMAIN_ENTRY_DOMAIN(%rbx), %ecx
        mov %gs:GS_DOMAIN_STACKS - 8(, %rcx, 8), %r12
        test %r12, %r12
        jz domain_switch_stuck
        movzwl DOMAIN_ENTRY_TIMED(%rbx), %eax
        cmp %eax, %gs:GS_TIMER
        jae 1f
label domain_switch_stuck                       /* the handle is bad, or the thread still lacks a stack or its timer */
        hlt
1:      mov %rsp, %gs:GS_CALLER_RSP
        mov %rbp, %gs:GS_CALLER_RBP
        mov %r11, %gs:GS_CALLER_RIP
        stmxcsr %gs:GS_CALLER_CONTROLS
        mov DOMAIN_ENTRY_PKRU(%rbx), %eax
        mov %eax, %gs:GS_PKRU
        test $PKRU_CONFINED, %al
        jz domain_switch_admit
label domain_switch_confine
        rdfsbase %rax
        mov %rax, %gs:GS_CALLER_FS
        fnstcw %gs:GS_CALLER_CONTROLS + 4
        mov %edx, %gs:GS_TICKS
        mov %gs:GS_SIGNALS, %rax
        mov SIGNALS_MASK(%rax), %edx
        scrub_vectors domain_switch_confine_avx512
label domain_switch_admit
        movslq DOMAIN_ENTRY_VIA(%rbx), %r15
        mov DOMAIN_ENTRY_ADDRESS(%rbx), %rbx
        mov %cl, %gs:GS_DOMAIN

/* Up to domain_switch_leave the thread is the domain's: after a signal it goes on here, with the domain's rights. */
label domain_switch_entered
        xor %ebp, %ebp
        test $BLOCKABLE_FAULTS, %edx
        jz 1f
label domain_switch_masked                      /* the kernel would kill the process for a fault that is blocked */
        hlt
1:      lower wrpkru_inside
        lea -16(%r12), %rsp
        pushfq
        pop %rax
        test $FLAGS_UNSAFE, %eax
        jz 2f
        push $0
        popfq
2:      movl $MXCSR_DEFAULT, (%rsp)
        ldmxcsr (%rsp)
        mov %r8, %rdx
        mov %r9, %rcx
        mov %r13, %r8
        mov %r14, %r9
        add %rbx, %r15
        .irp name, eax, r10d, r11d
        xor %\name, %\name
        .endr
        call *%r15
        mov %rax, %rsi
        scrub_vectors domain_switch_avx512

/* The result is in %rsi. Up to domain_switch_syscall, a signal is delivered as if the call had returned. */
label domain_switch_leave
        raise wrpkru_return
        cmpb $0, %gs:GS_DOMAIN
        je gate_tampered
        cmpb $0, %gs:GS_DISTURBED
        jne domain_switch_owing
        testb $PKRU_CONFINED, %gs:GS_PKRU
        jz domain_switch_trusted
/* A confined domain may have jumped here. If it has changed anything that the caller keeps, the monitor puts it back. */
label domain_switch_inspect
        mov %gs:GS_SELF, %rsp
        add $8, %rsp
        pushfq
        testl $FLAGS_UNSAFE, (%rsp)
        jnz domain_switch_owing
        fnstcw (%rsp)
        movzwl (%rsp), %eax
        cmp %gs:GS_CALLER_CONTROLS + 4, %ax
        jne domain_switch_owing
        rdfsbase %rax
        cmp %gs:GS_CALLER_FS, %rax
        jne domain_switch_owing
        emms
label domain_switch_trusted
        ldmxcsr %gs:GS_CALLER_CONTROLS
        mov %gs:GS_CALLER_RSP, %rsp
        mov %gs:GS_CALLER_RBP, %rbp
        mov %gs:GS_CALLER_RIP, %r11
        mov %gs:GS_PROGRAM_PKRU, %eax
        mov %eax, %gs:GS_PKRU
        movb $0, %gs:GS_DOMAIN
label domain_switch_left
        .irp name, ebx, edi, r8d, r9d, r10d, r12d, r13d, r14d, r15d
        xor %\name, %\name
        .endr
        lower wrpkru_outside
        mov %rsi, %rax
        jmp *%r11
label domain_switch_owing                       /* a signal may be held, which the monitor must deliver */
        hlt

/* lz_domain_syscall jumps here, with the registers of a `syscall`, and the address to resume at in %r11. The domain's
 * own stack keeps what the switch needs room for. Then %r11 carries the number and the result, and %r12 carries the
 * third argument and %rsp. */
label domain_switch_syscall
        lea -128(%rsp), %rsp                    /* the red zone */
        .irp name, r11, rcx, rdx, r12
        push %\name
        .endr
        mov %rax, %r11
        mov %rdx, %r12
/* A signal from here to domain_switch_asked starts again. */
label domain_switch_ask
        raise wrpkru_ask
        cmpb $0, %gs:GS_DOMAIN
        je gate_tampered
        mov %rsp, %gs:GS_INSIDE(GS_RSP)
        movb $THREAD_BORDER, %gs:GS_STATE
        mov %gs:GS_STACK, %rsp
label domain_switch_asked
        movb $THREAD_INSIDE, %gs:GS_STATE
        pushfq
        movb $SELECTOR_OPEN, %gs:GS_SELECTOR
        pop %rax
        test $FLAGS_UNSAFE, %eax
        jz 2f
        push $0
        popfq
2:      move_registers save, (GS_INSIDE(GS_R8))
        call sigstack_domain_call
        test %al, %al
        jz gate_return
/* A signal from here to domain_switch_answer leaves through domain_switch_resume instead. */
label domain_switch_answering
        cmpb $0, %gs:GS_INTERRUPT
        jne domain_switch_resume
        move_registers load, (GS_INSIDE(GS_R8))
        movb $THREAD_BORDER, %gs:GS_STATE
        xor %esp, %esp
/* A signal from here on skips to domain_switch_answered. */
label domain_switch_answer
        movb $SELECTOR_CLOSED, %gs:GS_SELECTOR
        movb $THREAD_OUTSIDE, %gs:GS_STATE
        lower wrpkru_answer
label domain_switch_answered
        mov %r12, %rsp
        mov %r11, %rax
        .irp name, r12, rdx, rcx, r11
        pop %\name
        .endr
        lea 128(%rsp), %rsp
        jmp *%r11

/* Inside the monitor. Goes on with the domain's saved registers, which are private. Those that cannot be loaded
 * before the last WRPKRU are first parked above the domain's stack, where only the domain can read them. */
label domain_switch_resume
        movb $THREAD_INSIDE, %gs:GS_STATE
        mov %gs:GS_STACK, %rsp
        movb $1, %gs:GS_DISTURBED
        movb $0, %gs:GS_INTERRUPT
        mov %gs:GS_SELF, %rdi
        call gate_clean
        movzbl %gs:GS_DOMAIN, %eax
        mov %gs:GS_DOMAIN_STACKS - 8(, %rax, 8), %rdi
        mov %gs:GS_INSIDE(GS_RAX), %r8
        mov %gs:GS_INSIDE(GS_RCX), %r9
        mov %gs:GS_INSIDE(GS_RDX), %r10
        mov %gs:GS_INSIDE(GS_RIP), %r11
        mov %gs:GS_INSIDE(GS_CS), %r12
        mov %gs:GS_INSIDE(GS_FLAGS), %r13
        mov %gs:GS_INSIDE(GS_RSP), %r14
        lower wrpkru_park
        mov %r8, (%rdi)
        mov %r9, 8(%rdi)
        mov %r10, 16(%rdi)
        mov %r11, 24(%rdi)
        mov %r12, 32(%rdi)
        mov %r13, 40(%rdi)
        mov %r14, 48(%rdi)
        movq $USER_SS, 56(%rdi)
        regain wrpkru_parked
/* A signal from here to domain_switch_resumed starts again, since it may have left a gadget. */
label domain_switch_resuming
        cmpb $0, %gs:GS_INTERRUPT
        jne domain_switch_resume
        mov %rdi, %rax
        move_registers load, (GS_INSIDE(GS_R8))
        movb $THREAD_BORDER, %gs:GS_STATE
        mov %rax, %rsp
/* From here to domain_switch_end, a signal finds the registers saved already. */
label domain_switch_resumed
        movb $SELECTOR_CLOSED, %gs:GS_SELECTOR
        movb $THREAD_OUTSIDE, %gs:GS_STATE
        lower wrpkru_resume
        pop %rax
        pop %rcx
        pop %rdx
        iretq
label domain_switch_end
        hlt

/* A domain has come through the program's gate, most likely from a rewritten `syscall`. This makes it a fault of the
 * domain's, and not one of the monitor's. */
label domain_switch_strayed
        movb $THREAD_BORDER, %gs:GS_STATE
        xor %esp, %esp
        movb $SELECTOR_CLOSED, %gs:GS_SELECTOR
        movb $THREAD_OUTSIDE, %gs:GS_STATE
        hlt
