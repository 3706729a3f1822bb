/* Loads and stores through the program's pointers, under the program's PKRU. Each returns true, or false if
 * it faulted: a fault resumes at access_loaded or access_done with %esi cleared. No PKRU here can both
 * read the program's memory and write the monitor's, so what is loaded travels in registers. */
#include "gate/rights.inc"

/* bool access_load(void *to, uint64_t from): 64 bytes. */
label access_load
        push %r12
        push %r13
        push %r14
        push %r15
        lower wrpkru_load
        mov (%rsi), %r8
        mov 8(%rsi), %r9
        mov 16(%rsi), %r10
        mov 24(%rsi), %r11
        mov 32(%rsi), %r12
        mov 40(%rsi), %r13
        mov 48(%rsi), %r14
        mov 56(%rsi), %r15
        mov $1, %esi
label access_loaded
        regain wrpkru_loaded
        mov %r8, (%rdi)
        mov %r9, 8(%rdi)
        mov %r10, 16(%rdi)
        mov %r11, 24(%rdi)
        mov %r12, 32(%rdi)
        mov %r13, 40(%rdi)
        mov %r14, 48(%rdi)
        mov %r15, 56(%rdi)
        mov %esi, %eax
        pop %r15
        pop %r14
        pop %r13
        pop %r12
        ret

/* bool access_store(uint64_t to, const void *visible, size_t size) */
label access_store
        mov %rdx, %r8
        lower wrpkru_store
        mov %r8, %rcx
        rep movsb
        jmp 1f

/* bool access_xsave(uint64_t to, uint64_t features) */
label access_xsave
        lower wrpkru_xsave
        mov %esi, %eax
        shr $32, %rsi
        mov %esi, %edx
        xsave64 (%rdi)
        orb $3, 512(%rdi)       /* as the kernel does, so that a handler's edits to x87 and SSE state count */
        jmp 1f

/* bool access_xrstor(uint64_t from, uint64_t features): the features exclude PKRU. */
label access_xrstor
        lower wrpkru_xrstor
        mov %esi, %eax
        shr $32, %rsi
        mov %esi, %edx
xrstor_program:
        xrstor64 (%rdi)
        test $XFEATURE_PKRU, %eax
        jnz gate_tampered
1:      mov $1, %esi
label access_done
        regain wrpkru_accessed
        mov %esi, %eax
        ret

/* void vector_load(const void *from, uint64_t features): from the monitor's own memory. */
label vector_load
        mov %esi, %eax
        shr $32, %rsi
        mov %esi, %edx
xrstor_own:
        xrstor64 (%rdi)
        test $XFEATURE_PKRU, %eax
        jnz gate_tampered
        ret
