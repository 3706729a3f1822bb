/* The handlers of the syscall table. A handler returns the call's result, INTERRUPTED or REGISTERS_SET. */
#ifndef LZBOX_MONITOR_DISPATCH_H
#define LZBOX_MONITOR_DISPATCH_H

#include "gate/call.h"

#include <errno.h>

/* Numbers that the system's headers may be too old to have. */
#define SYS_mseal 462

#define SYSCALL_SIZE 2 /* of the instruction */

struct call {
    uint32_t number;
    uint64_t arg[6];
};

/* Several rows share a handler. */
/* NOLINTBEGIN(readability-redundant-declaration) */
#define MEDIATED(number, name, handler) int64_t handler(const struct call *call);
#include "abi/syscalls.def"
/* NOLINTEND(readability-redundant-declaration) */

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

/* Takes a call of the program or of a domain through its hooks, and judges and runs it. */
int64_t dispatch_call(const struct call *call);

/* Returns 0 if the profile allows the number, and else reports it. */
int64_t dispatch_require(uint32_t number);

/* Judges and makes a call that no hook is to see. Returns what its handler does. */
int64_t dispatch_unhooked(const struct call *call);

/* Runs the call that the saved registers describe, as the `syscall` instruction that ends at %rip. */
void dispatch(void);

#endif
