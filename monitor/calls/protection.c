/* mprotect and the calls for protection keys, under the rules of change.h. */
#include "monitor/calls/change.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/mdwe.h"
#include "monitor/calls/memory.h"
#include "monitor/code/code.h"
#include "monitor/core/space.h"

#include <sys/resource.h>

#define PROTECTIONS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define STACK_RUN_MAX (UINT64_C(128) << 20) /* the least gap that the kernel leaves below the stack */

static int64_t give_execute(struct region *region, uint64_t protection)
{
    const bool writable = (protection & PROT_WRITE) != 0;
    if (region->kind >= REGION_PENDING && region->writable == writable)
        return 0;
    if (!settings.jit)
        return code_refuse_generated();
    region->writable = writable;
    if (region->kind == REGION_CODE && regions_have_room()) {
        regions_set(region);
        return 0;
    }
    /* The program has been changing a file's code, and is likely to run all of it again. */
    if (region->kind == REGION_DORMANT && !writable)
        return code_from_memory(region);
    return code_withdraw(region, real_protection(protection), REGION_PENDING);
}

static int64_t take_execute(struct region *region, uint64_t protection)
{
    if (region->kind < REGION_PENDING)
        return AS_MONITOR(SYS_mprotect, region->start, region->end - region->start, protection);
    region->writable = region->writes_itself = false;
    return code_withdraw(region, protection, region->from_file ? REGION_DORMANT : REGION_PLAIN);
}

/* Where the first hole in the range begins. MS_ASYNC does nothing but look for holes. */
static uint64_t mapped_end(uint64_t start, uint64_t end)
{
    while (start < end) {
        const uint64_t half = page_up((end - start) / 2);
        if (AS_MONITOR(SYS_msync, start, half, MS_ASYNC) == 0)
            start += half;
        else
            end = start + half - PAGE;
    }
    return start;
}

static int64_t protect_region(struct region region, uint64_t protection)
{
    if (mdwe_denies(protection, region.kind >= REGION_PENDING))
        return -EACCES;
    const int64_t result = (region.object != 0       ? protect_shared
                            : protection & PROT_EXEC ? give_execute
                                                     : take_execute)(&region, protection);
    return result == -EFAULT ? -EACCES : result;
}

static int64_t protect(uint64_t address, uint64_t size, uint64_t protection)
{
    if (!is_range(address, size))
        return address % PAGE != 0 ? -EINVAL : size == 0 ? 0 : -ENOMEM;
    if (mdwe_denies(protection, true))
        return -EACCES;
    if ((protection & (PROT_EXEC | PROT_GROWSDOWN | PROT_WRITE)) ==
        (PROT_EXEC | PROT_GROWSDOWN | PROT_WRITE)) {
        const int64_t result = protect(address, size, PROT_READ | PROT_WRITE | PROT_GROWSDOWN);
        return result < 0 ? result : memory_run_stack(address + page_up(size));
    }
    const bool executable = (protection & PROT_EXEC) != 0;
    CHANGE(change);
    int64_t result = change_begin(&change, address, size, executable);
    if (result < 0 || !change.locked)
        return result < 0 ? result : AS_MONITOR(SYS_mprotect, address, size, protection);
    if (executable && (protection & ~(uint64_t)PROTECTIONS) != 0)
        return -EINVAL;
    FOR_REGIONS (region, change.start, change.end) {
        result = protect_region(region, protection);
        /* The kernel has changed what lies before a hole, and that must be listed. */
        if (result == -ENOMEM && (region.end = mapped_end(region.start, region.end)) > region.start)
            protect_region(region, protection);
        if (result < 0)
            return result;
    }
    return 0;
}

/* A stack is written all the time, so it never becomes executable; its trampolines run out of line. */
int64_t memory_run_stack(uint64_t top)
{
    struct rlimit limit = {0};
    AS_MONITOR(SYS_getrlimit, RLIMIT_STACK, &limit);
    const uint64_t size = page_down(lesser(lesser(limit.rlim_cur, STACK_RUN_MAX), top));
    CHANGE(change);
    const int64_t result =
        settings.jit ? change_begin(&change, top - size, size, true) : code_refuse_generated();
    if (result == 0 && !regions_reach(top - size, top, REGION_CODE))
        regions_set(&(struct region){top - size, top, REGION_XOL, .writable = true, .writes_itself = true});
    return result;
}

int64_t sys_mprotect(const struct call *call)
{
    return protect(call->arg[0], call->arg[1], call->arg[2]);
}

int64_t sys_pkey_mprotect(const struct call *call)
{
    return int_arg(call, 3) == -1 || int_arg(call, 3) == 0 ? sys_mprotect(call) : -EINVAL;
}

/* The keys are the monitor's. */
int64_t sys_pkey_alloc(const struct call *call)
{
    (void)call;
    return -ENOSPC;
}

int64_t sys_pkey_free(const struct call *call)
{
    (void)call;
    return -EINVAL;
}
