/* Calls into a domain: a library that lzbox keeps under a protection key of its own. See docs/domains.md.
 * Needs nothing at link time. A domain's own code includes <lzbox/domain_library.h>. */
#ifndef LZBOX_DOMAIN_H
#define LZBOX_DOMAIN_H

#include <stddef.h>
#include <stdint.h>

/* The contract with the monitor: two numbers that no kernel has, and three addresses below the %gs base. */
#define LZ_DOMAIN_FIND_CALL 0x6c7a
#define LZ_DOMAIN_CONTROL_CALL 0x6c7b
#define LZ_DOMAIN_GS_ENTER (-8)
#define LZ_DOMAIN_GS_SYSCALL (-16)
#define LZ_DOMAIN_GS_ENTER_SIX (-24)
enum { LZ_DOMAIN_MAP, LZ_DOMAIN_UNMAP, LZ_DOMAIN_LEND, LZ_DOMAIN_RESET };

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
 * handle, -EDEADLK inside a domain, -EPERM under the trap flag, or -ENOMEM if no stack or timer can be had.
 * A call into a confined domain also ends with -EFAULT after a fault, -ECANCELED after abort or exit, and
 * -ETIMEDOUT. */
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

/* The same with six arguments. */
LZ_DOMAIN_OPAQUE static long lz_domain_call6(long entry, long a, long b, long c, long d, long e, long f)
{
    if (entry < 0)
        return entry;
    register long handle __asm__("r10") = entry;
    register long third __asm__("r8") = c;
    register long fourth __asm__("r9") = d;
    register long fifth __asm__("r13") = e;
    register long sixth __asm__("r14") = f;
    long result;
    __asm__ volatile("lea 1f(%%rip), %%r11\n\tjmp *%%gs:%c[gate]\n1:"
                     : "=a"(result), "+r"(handle), "+D"(a), "+S"(b), "+r"(third), "+r"(fourth), "+r"(fifth),
                       "+r"(sixth)
                     : [gate] "i"(LZ_DOMAIN_GS_ENTER_SIX)
                     : "rbx", "rcx", "rdx", "r11", "r12", "r15", "cc", "memory");
    return result;
}

/* The rest is for a confined domain, which `entry`, the handle of any of its functions, stands for. Each is a
 * system call. The errors are negative: `entry` if that is, -EINVAL if it is no handle, -EPERM if the domain
 * is not confined. */
static inline long lz_domain_control(long entry, long command, long a, long b)
{
    if (entry < 0)
        return entry;
    register long last __asm__("r10") = b;
    long result = LZ_DOMAIN_CONTROL_CALL;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(entry), "S"(command), "d"(a), "r"(last)
                     : "rcx", "r11", "memory");
    return result;
}

/* Returns an exchange area: zeroed pages that both the program and that domain can read and write. Or NULL.
 */
static inline void *lz_domain_map(long entry, size_t size)
{
    const long result = lz_domain_control(entry, LZ_DOMAIN_MAP, (long)size, 0);
    return result < 0 ? NULL : (void *)result;
}

static inline long lz_domain_unmap(long entry, void *area, size_t size)
{
    return lz_domain_control(entry, LZ_DOMAIN_UNMAP, (long)area, (long)size);
}

/* Lets the domain use a descriptor, until either side closes it, it is lent to another, or the domain is
 * reset. */
static inline long lz_domain_lend(long entry, int fd)
{
    return lz_domain_control(entry, LZ_DOMAIN_LEND, fd, 0);
}

/* Gives the domain its first state again, and closes what it has opened. Exchange areas stay as they are.
 * Returns -EBUSY if a thread is in the domain; none may enter it until this returns. */
static inline long lz_domain_reset(long entry)
{
    return lz_domain_control(entry, LZ_DOMAIN_RESET, 0, 0);
}

#endif
