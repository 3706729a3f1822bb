/* Calls into a domain: a library that lzbox keeps under a protection key of its own. See docs/domains.md.
 * Needs nothing at link time. A domain's own code includes <lzbox/domain_library.h>. */
#ifndef LZBOX_DOMAIN_H
#define LZBOX_DOMAIN_H

#include <stddef.h>
#include <stdint.h>

/* The contract with the monitor: a number that no kernel has, and two addresses below the %gs base. */
#define LZ_DOMAIN_FIND_CALL 0x6c7a
#define LZ_DOMAIN_GS_ENTER (-8)
#define LZ_DOMAIN_GS_SYSCALL (-16)

#define LZ_DOMAIN_SECRET_NAME_SIZE 64

/* An empty name ends a list of these. */
struct lz_domain_secret {
    char name[LZ_DOMAIN_SECRET_NAME_SIZE];
    uint64_t offset, size; /* from the list's start */
};

/* What the monitor writes into a library's variable of this name. */
struct lz_domain_self {
    uintptr_t guarded_start, guarded_end; /* around the monitor and all domains */
    uintptr_t heap_next, heap_end;
    const struct lz_domain_secret *secrets;
};

/* Returns a handle, which is positive, or a negative errno: -ENOENT for an unknown name, and -ENOSYS outside
 * lzbox. Not for use inside a domain. */
static inline long lz_domain_find(const char *domain, const char *function)
{
    long result = LZ_DOMAIN_FIND_CALL;
    __asm__ volatile("syscall" : "+a"(result) : "D"(domain), "S"(function) : "rcx", "r11", "memory");
    return result;
}

/* The jump changes the registers that a call may change, and only a real call tells the compiler so for every
 * instruction set that the caller may be using. */
#ifdef __clang__
#define LZ_DOMAIN_OPAQUE __attribute__((noinline, unused))
#else
#define LZ_DOMAIN_OPAQUE __attribute__((noipa, unused))
#endif

/* Returns the function's result. If it is not run, returns `entry` if that is negative, -EINVAL if it is no
 * handle, -EDEADLK inside a domain, -EPERM under the trap flag, or -ENOMEM if no stack can be had. */
LZ_DOMAIN_OPAQUE static long lz_domain_call(long entry, long a, long b, long c, long d)
{
    if (entry < 0)
        return entry;
    register long handle __asm__("r10") = entry;
    register long third __asm__("r8") = c;
    register long fourth __asm__("r9") = d;
    long result;
    __asm__ volatile("lea 1f(%%rip), %%r11\n\tjmp *%%gs:%c[gate]\n1:"
                     : "=a"(result), "+r"(handle), "+D"(a), "+S"(b), "+r"(third), "+r"(fourth)
                     : [gate] "i"(LZ_DOMAIN_GS_ENTER)
                     : "rbx", "rcx", "rdx", "r11", "r12", "r13", "r14", "r15", "cc", "memory");
    return result;
}

#endif
