/* What lzbox expects of the runtime that lzbox-cc links into a library. That runtime is part of the user's
 * file, so this is a released format: a change needs a new version. */
#ifndef LZBOX_ABI_PLUGIN_LIBC_H
#define LZBOX_ABI_PLUGIN_LIBC_H

#include <stdint.h>

#define LIBC_VERSION 1
#define LIBC_STACK_SIZE (UINT64_C(256) << 10) /* what is added to each thread's monitor stack */

/* Each thread has a %fs base for each such plugin, which is 0 at first. A step may change it. */
enum libc_step {
    LIBC_START,        /* on the first thread: sets libc up, and runs the constructors */
    LIBC_THREAD_BEGIN, /* also ends the thread that had this %fs base before, if that has not been done */
    LIBC_THREAD_END,
    LIBC_FLUSH, /* before a fork, an execve, or an exit that others outlive */
    LIBC_EXIT,  /* runs the destructors, and flushes */
};

/* A domain is entered through this symbol of the runtime, with its function in %rbx and the top of the
 * thread's stack in %r12. The word below that top is the runtime's, and is 0 in a fresh stack. */
#define LIBC_DOMAIN_ENTER "lz_libc_enter"

/* The runtime exports one of these as `lz_libc`. */
struct lz_libc {
    /* Takes the place of each `syscall` instruction, and so must keep the vector registers. */
    int64_t (*syscall)(uint32_t number, const uint64_t arg[6]);
    uint64_t version;
    void (*step)(enum libc_step step);
};

#endif
