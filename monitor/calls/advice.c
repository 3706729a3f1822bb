/* madvise and mseal, under the rules of change.h. */
#include "monitor/calls/change.h"
#include "monitor/calls/handlers.h"
#include "monitor/code/shared.h"
#include "monitor/core/space.h"

#define ADVICE_DONTNEED_LOCKED 24
#define ADVICE_COLLAPSE 25 /* the last before hardware poison, which is refused */
#define ADVICE_GUARD_INSTALL 102
#define ADVICE_GUARD_REMOVE 103

/* No advice that passes can bring other bytes into code than zeros, or a file's own that were scanned. A
 * guard page cannot be read, and a neighbour that cannot be read counts as holding banned bytes. */
int64_t sys_madvise(const struct call *call)
{
    const uint32_t advice = int_arg(call, 2);
    if ((advice > ADVICE_COLLAPSE && advice != ADVICE_GUARD_INSTALL && advice != ADVICE_GUARD_REMOVE) ||
        !is_range(call->arg[0], greater(call->arg[1], 1)))
        return -EINVAL;
    CHANGE(change);
    int64_t result = change_begin(&change, call->arg[0], call->arg[1], false);
    if (result < 0)
        return result;
    /* In a child it would be a hole that is listed as code. */
    if (advice == MADV_DONTFORK && !settings.jit && regions_reach(change.start, change.end, REGION_PENDING))
        return refuse_range(change.start, "it is code");
    if (change.locked && advice == MADV_REMOVE) /* it writes zeros, with no fault */
        FOR_REGIONS (region, change.start, change.end)
            if (region.object != 0)
                shared_announce(&region);
    /* Advice on a shared file can wait for the disk, and changes nothing that is listed. */
    if (settings.jit && !regions_reach(change.start, change.end, REGION_DORMANT))
        change_end(&change);
    if (!change.locked || (advice != MADV_DONTNEED && advice != MADV_FREE &&
                           advice != ADVICE_DONTNEED_LOCKED && advice != ADVICE_GUARD_INSTALL))
        return pass(call);
    /* The program expects a file's code to come back, and it may be a copy. */
    FOR_REGIONS (region, change.start, change.end)
        if ((result == 0 || result == -ENOMEM) && !region.from_file) { /* the kernel goes on after a hole */
            const int64_t part = AS_MONITOR(SYS_madvise, region.start, region.end - region.start, advice);
            result = part < 0 ? part : result;
        }
    return result;
}

int64_t sys_mseal(const struct call *call)
{
    CHANGE(change);
    int64_t result = is_range(call->arg[0], greater(call->arg[1], 1))
                         ? change_begin(&change, call->arg[0], call->arg[1], true)
                         : -EINVAL;
    if (result == 0 && regions_reach(change.start, change.end, REGION_PENDING))
        result = refuse_range(change.start, "it is code");
    if (result == 0)
        lift_write_protection(&change);
    return result < 0 ? result : pass(call);
}
