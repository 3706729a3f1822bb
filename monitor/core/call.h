/* A system call of the program or of a domain, as the monitor holds it, and the ways into the dispatcher.
 *
 * The number and the arguments are the monitor's own copy, so they cannot change after a check. Memory that
 * an argument points to is still the program's, and another thread can change it at any time. */
#ifndef LZBOX_MONITOR_CORE_CALL_H
#define LZBOX_MONITOR_CORE_CALL_H

#include "gate/call.h"

#include <errno.h>

/* The system's headers may be too old to have this number. */
#define SYS_mseal 462

#define SYSCALL_SIZE 2 /* the length of the `syscall` instruction */

struct call {
    uint32_t number;
    uint64_t arg[6];
};

/* The kernel ignores the top half of an int argument, so a decision must too. */
static inline int32_t int_arg(const struct call *call, uint32_t index)
{
    return (int32_t)call->arg[index];
}

/* Makes the call as it is, under the program's PKRU. */
static inline int64_t pass(const struct call *call)
{
    return AS_PROGRAM(call->number, call->arg[0], call->arg[1], call->arg[2], call->arg[3], call->arg[4],
                      call->arg[5]);
}

/* The rest are upcalls: monitor/dispatch.c defines them. Those with a result return what a handler does. */

/* Shows a call to the tracer and the plugins, checks it against the profile, and runs its handler. */
int64_t dispatch_call(const struct call *call);

/* Returns 0 if the profile allows the number, and else reports it. */
int64_t dispatch_require(uint32_t number);

/* Checks and runs a call that neither the tracer nor a plugin is to see. */
int64_t dispatch_unhooked(const struct call *call);

/* Runs the call that the saved registers describe, as the `syscall` instruction that ends at %rip. */
void dispatch(void);

#endif
