/* The default backend, Syscall User Dispatch. A call from the monitor's own instructions raises SIGSYS unless
 * the thread's selector is open, and only code behind the gate can write the selector. The kernel does not
 * pass the setting on to a child or across execve, so every thread arms itself. */
#include "gate/call.h"
#include "gate/thread.h"

#include <errno.h>
#include <linux/prctl.h>

#define DISPATCH_EXCLUSIVE 1 /* everywhere but in the range */
#define DISPATCH_INCLUSIVE 2 /* only in the range */

_Static_assert(SELECTOR_OPEN == SYSCALL_DISPATCH_FILTER_ALLOW, "selector");
_Static_assert(SELECTOR_CLOSED == SYSCALL_DISPATCH_FILTER_BLOCK, "selector");

static int64_t arm(uint64_t program_code)
{
    const uint8_t *selector = &thread_self()->visible.selector;
    const uint64_t start = (uint64_t)guarded_start;
    const uint64_t end = (uint64_t)guarded_end;
    const int64_t result =
        AS_MONITOR(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, DISPATCH_INCLUSIVE, start, end - start, selector);
    if (result != -EINVAL)
        return result;
    /* Without inclusive mode, free calls from the other side of the monitor come through the gate too. */
    const bool above = program_code >= end;
    return AS_MONITOR(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, DISPATCH_EXCLUSIVE, above ? end : 0,
                      above ? INT64_MAX : start, selector);
}

const struct backend backend_sud = {.thread_limit = UINT32_MAX, .arm = arm};
