/* The interface to a backend. The filter has to let the monitor's own `syscall` instructions through, and the
 * program can jump to any address. A backend is what keeps the program from using those instructions. There
 * is one file for each, and the command chooses between them. */
#ifndef LZBOX_GATE_BACKEND_H
#define LZBOX_GATE_BACKEND_H

#include "abi/machine.h"
#include "runtime/random.h"

struct thread;

/* A routine of kernel.S. `gadget` is the `syscall` instruction to use, or 0 for the routine's own. `gs` is
 * the base for a thread that the routine starts. */
typedef int64_t kernel_routine(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                               uint64_t number, uint64_t gadget, const void *gs);
kernel_routine kernel_own, kernel_wait, kernel_delegate, kernel_spawn, kernel_begin, kernel_resume;

/* Room in each thread's context for the backend. It starts as zeros, and only the backend looks inside. */
struct backend_state {
    _Atomic uint32_t held[4];
    struct random random;
};

/* A function that a backend does not need is NULL, except for `arm`. */
struct backend {
    uint32_t thread_limit; /* how many threads an address space may have */

    /* Runs first in each new thread. `alone` means that the thread has an address space of its own. */
    void (*begin)(bool alone);

    /* Guards the calling thread, before the program runs on it. `program_code` is near the code that makes
     * most of the program's calls. Returns 0 or a negative errno. */
    int64_t (*arm)(uint64_t program_code);

    /* Makes a call through `routine`. `child` is the context of the thread that the call starts, or NULL. */
    int64_t (*call)(kernel_routine *routine, uint64_t arguments[6], uint64_t number, struct thread *child);

    /* Given the %rip and %rbx of an interrupted monitor, returns the address that stands for that %rip in
     * kernel.S, or %rip itself. */
    uint64_t (*locate)(uint64_t rip, uint64_t rbx);

    /* Removes what calls that never returned have left of `thread`, which is the caller or is dead. */
    void (*clean)(struct thread *thread);
};

extern const struct backend backend_sud, backend_seccomp;

static inline const struct backend *backend(void)
{
    return machine.gadgets != 0 ? &backend_seccomp : &backend_sud;
}

#endif
