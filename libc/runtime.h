/* The runtime that lzbox-cc links into a library, beside Debian's static musl. abi/plugin_libc.h says how
 * lzbox drives it. It is compiled against musl's headers. */
#ifndef LZBOX_LIBC_RUNTIME_H
#define LZBOX_LIBC_RUNTIME_H

#include "abi/plugin_libc.h"

#include <elf.h>
#include <stdbool.h>

/* calls.c: answers each `syscall` instruction of the library. The code around it expects the vector registers
 * to survive, so of musl it may use only memcpy, memset and longjmp, which touch none. */
int64_t runtime_syscall(uint32_t number, const uint64_t arg[6]);

void runtime_flush_line(void);

/* domain.c: true once the library has been entered as a domain, and what runtime_syscall then leaves to that
 * file. */
extern bool runtime_is_domain;
int64_t runtime_domain_syscall(uint32_t number, const uint64_t arg[6]);

/* threads.c */
extern const struct lz_libc lz_libc;
int32_t runtime_new_tid(void);
void runtime_thread_exited(void);                 /* does not return if lzbox is ending the thread */
const Elf64_Phdr *runtime_segment(uint32_t type); /* or NULL */

/* glibc.c: runs the destructors of this thread's C++ thread_local variables. */
void runtime_destroy_thread_locals(void);

extern const Elf64_Ehdr __ehdr_start;

static inline void set_fs(uint64_t base)
{
    __asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
}

#endif
