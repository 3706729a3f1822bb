/* PR_SET_MDWE, by which a process denies itself new executable memory. The monitor applies the kernel's rules
 * itself, since under them it could make no scanned page executable. */
#ifndef LZBOX_MONITOR_CALLS_MDWE_H
#define LZBOX_MONITOR_CALLS_MDWE_H

#include "monitor/core/call.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#define PRCTL_SET_MDWE 65
#define PRCTL_GET_MDWE 66

/* What PR_GET_MDWE returns. It belongs to the address space, and is set once. */
extern _Atomic uint32_t mdwe_flags;

int64_t mdwe_prctl(const struct call *call);

/* The flags of a forked child, or of the next program. */
uint32_t mdwe_inherited(void);

/* A new mapping counts as one that was executable. */
static inline bool mdwe_denies(uint64_t protection, bool was_executable)
{
    return (protection & PROT_EXEC) != 0 && mdwe_flags != 0 &&
           ((protection & PROT_WRITE) != 0 || !was_executable);
}

#endif
