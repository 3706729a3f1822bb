/* The way into a domain and back. A domain is trusted no more than the program: the thread counts as outside
 * the monitor, its selector stays closed, and GS_DOMAIN says whose registers these are. Any byte here may be
 * jumped to with any registers.
 *
 * sigstack/domain_switch.c takes every signal that arrives in this code, and tells its stages apart by their
 * labels. Domains need a kernel that can write a signal frame to private memory, so no frame shows their
 * registers, and %rsp may stay on the monitor's stack under their PKRU. Where the code needs the monitor it runs `hlt`, whose fault goes there too. */
#include "gate/rights.inc"

#define MXCSR_DEFAULT 0x1f80

/* Clears every vector register that a domain can have changed; no program gets AMX or APX. XGETBV could tell which
 * are in use, but it takes nearly as long as two WRPKRU. */
.macro scrub_vectors
        vzeroall
        fnstsw %ax
        test %al, %al
        jz 3f
        fnclex
3:      .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        pxor %mm\n, %mm\n
        .endr
        emms
        fildl %gs:GS_CS                         /* for the x87's condition codes, and its last addresses */
        ficompl %gs:GS_CS
        cmpb $0, %gs:GS_AVX512
        je 4f
label domain_switch_avx512
        .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        vpxord %xmm\n, %xmm\n, %xmm\n
        .endr
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        kxorw %k\n, %k\n, %k\n
        .endr
4:
.endm

/* From lz_domain_call, by an eight-byte jump, under the program's PKRU:
 *     %r10   the handle        %rdi, %rsi, %r8, %r9   the arguments        %r11   the address after the jump
 * Comes back with the result in %rax. Only %rsp, %rbp and the floating-point controls survive.
 * Up to domain_switch_inside, a signal winds the thread back to the jump. */
label domain_switch_enter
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
        mov DOMAIN_ENTRY_DOMAIN(%rbx), %eax
        mov %gs:GS_DOMAIN_STACKS - 8(, %rax, 8), %r12
        test %r12, %r12
        jnz 1f
label domain_switch_stuck                       /* the handle is bad, or the thread has no stack there yet */
        hlt
1:      mov %rsp, %gs:GS_CALLER_RSP
        mov %rbp, %gs:GS_CALLER_RBP
        mov %r11, %gs:GS_CALLER_RIP
        mov %al, %gs:GS_DOMAIN
label domain_switch_entered
        mov DOMAIN_ENTRY_PKRU(%rbx), %eax
        mov %eax, %gs:GS_PKRU
        mov DOMAIN_ENTRY_ADDRESS(%rbx), %rbx
        lower wrpkru_inside

/* Up to domain_switch_leave this is the domain's own code, with its rights and on its stack. */
label domain_switch_inside
        lea -16(%r12), %rsp
        pushfq
        pop %rax
        test $FLAGS_UNSAFE, %eax
        jz 2f
        push $0
        popfq
2:      stmxcsr (%rsp)
        movl $MXCSR_DEFAULT, 4(%rsp)
        ldmxcsr 4(%rsp)
        mov %r8, %rdx
        mov %r9, %rcx
        call *%rbx
        mov %rax, %rsi
        ldmxcsr (%rsp)
        scrub_vectors

/* The result is in %rsi. Up to domain_switch_syscall, a signal is delivered as if the call had returned. */
label domain_switch_leave
        raise wrpkru_return
        cmpb $0, %gs:GS_DOMAIN
        je gate_tampered
        cmpb $0, %gs:GS_DISTURBED
        jne domain_switch_owing
        mov %gs:GS_CALLER_RSP, %rsp
        mov %gs:GS_CALLER_RBP, %rbp
        mov %gs:GS_CALLER_RIP, %r11
        movl $PKRU_PROGRAM, %gs:GS_PKRU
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

/* lz_domain_syscall jumps here, with the registers of a `syscall`, and the address to resume at in %r11. */
label domain_switch_syscall
        hlt

/* Inside the monitor. Goes on with the domain's saved registers, which are private. Those that cannot be loaded
 * before the last WRPKRU are first parked above the domain's stack, where only the domain can read them. */
label domain_switch_resume
        movb $THREAD_INSIDE, %gs:GS_STATE
        mov %gs:GS_STACK, %rsp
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
