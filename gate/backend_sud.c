/* Syscall User Dispatch: a call from the guarded range traps unless the thread's selector is open. */
#include "gate/backend.h"

#include "gate/call.h"
#include "gate/thread.h"

#include <errno.h>
#include <linux/prctl.h>

#define DISPATCH_EXCLUSIVE 1 /* everywhere but in the range */
#define DISPATCH_INCLUSIVE 2 /* only in the range */

_Static_assert(SELECTOR_OPEN == SYSCALL_DISPATCH_FILTER_ALLOW, "selector");
_Static_assert(SELECTOR_CLOSED == SYSCALL_DISPATCH_FILTER_BLOCK, "selector");

static uint64_t exempt_start, exempt_size;

void backend_init(uint64_t program_code)
{
    const bool above = program_code >= (uint64_t)guarded_end;
    exempt_start = above ? (uint64_t)guarded_end : 0;
    exempt_size = above ? INT64_MAX : (uint64_t)guarded_start;
}

int64_t backend_arm(void)
{
    const uint8_t *selector = &thread_self()->visible.selector;
    const int64_t result = KERNEL(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, DISPATCH_INCLUSIVE, guarded_start,
                                  (uint64_t)guarded_end - (uint64_t)guarded_start, selector);
    if (result != -EINVAL)
        return result;
    /* Without inclusive mode, free calls from the other side of the monitor come through the gate too. */
    return KERNEL(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, DISPATCH_EXCLUSIVE, exempt_start, exempt_size,
                  selector);
}
