/* Loads and stores through the program's pointers, under the program's PKRU. No PKRU here can both read the
 * program's memory and write the monitor's, so what is loaded travels in registers.
 *
 * Each routine returns 1. A signal never resumes one, since the program may be able to rewrite the frame. The signal
 * entry returns in the routine's place instead: with 0 after a fault, and else with INTERRUPTED, upon which
 * program.c runs the routine again. So a load yields the bytes that were in memory, or fails. */
#include "gate/rights.inc"

/* Keeps the first two arguments, and moves the third to %r8. No other register of the monitor's is left. */
.macro begin_access wrpkru
        step_out THREAD_ACCESSING
        mov %rdx, %r8
        .irp name, eax, ecx, r9d, r10d, r11d, esp
        xor %\name, %\name
        .endr
        lower \wrpkru
.endm

/* (to, from): copies 64 bytes into the monitor. */
label access_load
        begin_access wrpkru_load
        mov (%rsi), %r8
        mov 8(%rsi), %r9
        mov 16(%rsi), %r10
        mov 24(%rsi), %r11
        mov 32(%rsi), %r12
        mov 40(%rsi), %r13
        mov 48(%rsi), %r14
        mov 56(%rsi), %r15
        regain wrpkru_loaded
        mov %r8, (%rdi)
        mov %r9, 8(%rdi)
        mov %r10, 16(%rdi)
        mov %r11, 24(%rdi)
        mov %r12, 32(%rdi)
        mov %r13, 40(%rdi)
        mov %r14, 48(%rdi)
        mov %r15, 56(%rdi)
        jmp 2f

/* (to, from): copies WIDE_LOAD_SIZE bytes into the monitor, by way of the SSE registers, whose values are lost. */
label access_load_wide
        begin_access wrpkru_load_wide
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movups 16 * \n(%rsi), %xmm\n
        .endr
        .irp n, 8, 9, 10, 11, 12, 13
        mov 192 + 8 * \n(%rsi), %r\n
        .endr
        regain wrpkru_loaded_wide
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movups %xmm\n, 16 * \n(%rdi)
        .endr
        .irp n, 8, 9, 10, 11, 12, 13
        mov %r\n, 192 + 8 * \n(%rdi)
        .endr
        jmp 2f

/* (to, from, size): copies from memory under the visible key. */
label access_store
        begin_access wrpkru_store
        mov %r8, %rcx
        rep movsb
        jmp 1f

/* (from, features): the features exclude PKRU. */
label access_xrstor
        begin_access wrpkru_xrstor
        mov %esi, %eax
        shr $32, %rsi
        mov %esi, %edx
xrstor_program:
        xrstor64 (%rdi)
        test $XFEATURE_PKRU, %eax
        jnz gate_tampered
1:      regain wrpkru_accessed
2:      mov $1, %eax

/* Under the monitor's PKRU. Returns %rax from the routine that began with `step_out`. */
label gate_step_back
        mov %gs:GS_SAVED_RSP, %rsp
        movb $THREAD_INSIDE, %gs:GS_STATE
        .irp name, r15, r14, r13, r12, rbp, rbx
        pop %\name
        .endr
        ret

/* void vector_load(const void *from, uint64_t features): XRSTOR under the monitor's PKRU. */
label vector_load
        mov %esi, %eax
        shr $32, %rsi
        mov %esi, %edx
xrstor_own:
        xrstor64 (%rdi)
        test $XFEATURE_PKRU, %eax
        jnz gate_tampered
        ret
