/* What keeps the program from using the monitor's `syscall` instructions, which the filter lets through. */
#ifndef LZBOX_GATE_BACKEND_H
#define LZBOX_GATE_BACKEND_H

#include "gate/thread.h"

struct backend {
    uint32_t thread_limit;

    /* The first thing that a new thread or process does. `alone`: in a new address space. */
    void (*begin)(bool alone);

    /* Before the program runs on it. `program_code` is near the code that makes most of the program's calls.
     * Returns 0 or a negative errno. */
    int64_t (*arm)(uint64_t program_code);

    /* The rest is NULL if calls are made from the fixed instructions in kernel.S. */

    /* Returns a gadget for one call, `syscall; jmp *%rbx`, and may change bits that the kernel ignores. */
    uint64_t (*open)(enum gadget_use use, uint64_t number, uint64_t arguments[6]);

    /* Lets a child go on using the caller's gadget, as GADGET_BIRTH. */
    void (*share)(struct thread *child);

    /* NULL stands for the calling thread. */
    void (*close)(struct thread *thread, enum gadget_use use);
};

extern const struct backend backend_sud, backend_seccomp;

static inline const struct backend *backend(void)
{
    return machine.gadgets != 0 ? &backend_seccomp : &backend_sud;
}

#endif
