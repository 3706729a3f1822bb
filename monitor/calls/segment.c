/* Attaches and detaches System V shared memory, under the rules of change.h. */
#include "monitor/calls/change.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/mdwe.h"
#include "monitor/code/huge.h"

#include <sys/shm.h>

#define SEGMENT_OBJECT 1 /* System V segments need not be told apart */

/* Without SHM_REMAP it replaces nothing, however the address and the size are rounded. With it, the segment's
 * size could not be checked without a race. */
int64_t sys_shmat(const struct call *call)
{
    const uint32_t flags = int_arg(call, 2);
    const uint64_t protection = (flags & SHM_RDONLY ? 0 : PROT_WRITE) | (flags & SHM_EXEC ? PROT_EXEC : 0);
    struct shmid_ds segment = {0};
    if ((flags & SHM_REMAP) != 0 || mdwe_denies(protection, true))
        return flags & SHM_REMAP ? -EINVAL : -EACCES;
    CHANGE(change);
    int64_t result = change_begin(&change, page_down(call->arg[1]), call->arg[1] != 0, true);
    huge_expect();
    if (result == 0)
        result = check_generated(protection);
    if (result == 0)
        result = AS_MONITOR(SYS_shmat, call->arg[0], call->arg[1], flags & ~SHM_EXEC);
    if (result < 0 || AS_MONITOR(SYS_shmctl, call->arg[0], IPC_STAT, &segment) < 0)
        return result;
    const uint64_t end = huge_end(result, segment.shm_segsz);
    if (!regions_reach(result, end, REGION_CODE))
        regions_set(&(struct region){result, end, flags & SHM_EXEC ? REGION_PENDING : REGION_SHARED,
                                     .writable = (flags & SHM_RDONLY) == 0, .object = SEGMENT_OBJECT,
                                     .origin = result});
    return result;
}

/* The kernel unmaps only the segment's own pages, which are never replaced by copies. */
int64_t sys_shmdt(const struct call *call)
{
    lock(&code_lock);
    const int64_t result = AS_MONITOR(SYS_shmdt, call->arg[0]);
    FOR_REGIONS (region, call->arg[0], USER_END) {
        if (result < 0 || region.object != SEGMENT_OBJECT || region.origin != call->arg[0] ||
            region.kind >= REGION_CODE)
            break;
        unlist(region.start, region.end - region.start);
    }
    unlock(&code_lock);
    return result;
}
