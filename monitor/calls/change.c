/* Checks the range of a memory call, and keeps the list of regions up to date. See change.h. */
#include "monitor/calls/change.h"

#include "monitor/code/code.h"
#include "monitor/code/shared.h"
#include "monitor/code/site.h"
#include "monitor/core/space.h"
#include "monitor/reports/decision.h"

#include <errno.h>

int64_t refuse_range(uint64_t address, const char *why)
{
    return refuse(EPERM, why, "a change to the memory at 0x%lx", address);
}

int64_t change_begin(struct change *change, uint64_t address, uint64_t size, bool always_lock)
{
    change->start = address;
    change->end = address + page_up(size);
    if (space_overlaps(address, page_up(size)))
        return refuse_range(address, "it is the monitor's");
    /* A page that is wrongly listed as code gets run from a copy, which would defeat `jit: false`. */
    always_lock |= !settings.jit;
    if (!change->locked && (always_lock || regions_reach(change->start, change->end, REGION_SHARED))) {
        lock(&code_lock);
        change->locked = true;
    }
    if (!change->locked)
        return 0;
    if (regions_reach(change->start, change->end, REGION_STUBS))
        return refuse_range(address, "it is the monitor's");
    shared_restore(change->start, change->end);
    return 0;
}

void relist(const struct region *region)
{
    regions_set(region);
    sites_forget(region->start, region->end);
}

void unlist(uint64_t address, uint64_t size)
{
    relist(&(struct region){.start = address, .end = address + page_up(size)});
}

int64_t check_generated(uint64_t protection)
{
    if ((protection & PROT_EXEC) == 0)
        return 0;
    return !settings.jit ? code_refuse_generated() : regions_have_room() ? 0 : -ENOMEM;
}

int64_t protect_shared(struct region *region, uint64_t protection)
{
    const int64_t result = check_generated(protection);
    region->writable = (protection & PROT_WRITE) != 0;
    region->write_protected = region->writes_itself = false;
    region->kind = protection & PROT_EXEC ? REGION_PENDING : REGION_SHARED;
    if (result == 0)
        shared_announce(region);
    return result < 0 ? result : code_withdraw(region, real_protection(protection), region->kind);
}

void lift_write_protection(const struct change *change)
{
    FOR_REGIONS (part, change->start, change->end)
        if (part.write_protected)
            protect_shared(&part, PROT_READ | PROT_WRITE | (part.kind >= REGION_PENDING ? PROT_EXEC : 0));
}
