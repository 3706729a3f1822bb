/* What a domain's own code needs in place of libc. See docs/domains.md. Build with
 *
 *     cc -shared -fPIC -nostdlib -fno-stack-protector
 *
 * Every function that the library exports is an entry point, so make the others static or hidden. */
#ifndef LZBOX_DOMAIN_LIBRARY_H
#define LZBOX_DOMAIN_LIBRARY_H

#include "domain.h"

#include <stdbool.h>

/* Weak, so that all the library's files share one of each. */
#define LZ_DOMAIN_SHARED __attribute__((weak, visibility("hidden")))

#define LZ_DOMAIN_BLOCK_HEADER 16
#define LZ_DOMAIN_BLOCK_ORDERS 32

struct lz_domain_block {
    size_t order; /* its size, with this header, is 2 to that power */
    struct lz_domain_block *next;
};

struct lz_domain_heap {
    bool locked;
    struct lz_domain_block *free[LZ_DOMAIN_BLOCK_ORDERS];
};

__attribute__((weak, visibility("default"))) struct lz_domain_self lz_domain_self;
LZ_DOMAIN_SHARED struct lz_domain_heap lz_domain_heap;

/* True if no byte of the range is a domain's or the monitor's. Ask this of every pointer that the caller
 * gives, or the caller can make the domain read or overwrite its own memory. */
static inline bool lz_domain_outside(const void *pointer, size_t size)
{
    const uintptr_t start = (uintptr_t)pointer;
    return size <= UINTPTR_MAX - start &&
           (start >= lz_domain_self.guarded_end || start + size <= lz_domain_self.guarded_start);
}

/* The contents of the file that the profile gives this name, read-only, or NULL. */
static inline const void *lz_domain_secret(const char *name, size_t *size)
{
    for (const struct lz_domain_secret *secret = lz_domain_self.secrets; secret->name[0] != '\0'; secret++) {
        size_t i = 0;
        while (name[i] != '\0' && name[i] == secret->name[i])
            i++;
        if (name[i] == secret->name[i]) {
            *size = secret->size;
            return (const char *)lz_domain_self.secrets + secret->offset;
        }
    }
    return NULL;
}

/* Returns the kernel's result: a negative errno on failure. The profile judges the call. */
static inline long lz_domain_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    __asm__ volatile("lea 1f(%%rip), %%r11\n\tjmp *%%gs:%c[gate]\n1:"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth),
                       "r"(sixth), [gate] "i"(LZ_DOMAIN_GS_SYSCALL)
                     : "r11", "memory");
    return number;
}

static inline void lz_domain_lock_heap(void)
{
    while (__atomic_test_and_set(&lz_domain_heap.locked, __ATOMIC_ACQUIRE))
        __builtin_ia32_pause();
}

/* Memory in the domain, aligned to 16 bytes and not cleared, or NULL. */
static inline void *lz_domain_alloc(size_t size)
{
    if (size >> (LZ_DOMAIN_BLOCK_ORDERS - 2) != 0)
        return NULL;
    const size_t order = 64 - (size_t)__builtin_clzl(size + LZ_DOMAIN_BLOCK_HEADER - 1);
    lz_domain_lock_heap();
    struct lz_domain_block *block = lz_domain_heap.free[order];
    if (block != NULL) {
        lz_domain_heap.free[order] = block->next;
    } else if ((lz_domain_self.heap_end - lz_domain_self.heap_next) >> order != 0) {
        block = (struct lz_domain_block *)lz_domain_self.heap_next;
        block->order = order;
        lz_domain_self.heap_next += (size_t)1 << order;
    }
    __atomic_clear(&lz_domain_heap.locked, __ATOMIC_RELEASE);
    return block != NULL ? block + 1 : NULL;
}

static inline void lz_domain_free(void *memory)
{
    if (memory == NULL)
        return;
    struct lz_domain_block *block = (struct lz_domain_block *)memory - 1;
    lz_domain_lock_heap();
    block->next = lz_domain_heap.free[block->order];
    lz_domain_heap.free[block->order] = block;
    __atomic_clear(&lz_domain_heap.locked, __ATOMIC_RELEASE);
}

/* Compilers emit calls of these three by themselves. In assembly, which cannot be turned into such a call. */
__asm__(".pushsection .text\n"
        ".irp name, memcpy, memmove, memset\n"
        ".weak \\name\n.hidden \\name\n.type \\name, @function\n"
        ".endr\n"
        "memmove: mov %rdi, %rax; sub %rsi, %rax; cmp %rdx, %rax; jae 1f\n"
        "    mov %rdi, %rax; mov %rdx, %rcx; lea -1(%rdi, %rdx), %rdi; lea -1(%rsi, %rdx), %rsi\n"
        "    std; rep movsb; cld; ret\n"
        "memcpy: 1: mov %rdi, %rax; mov %rdx, %rcx; rep movsb; ret\n"
        "memset: mov %rdi, %r8; mov %esi, %eax; mov %rdx, %rcx; rep stosb; mov %r8, %rax; ret\n"
        ".popsection");

#endif
