/* Keeps the list of regions, which can be searched without a lock. See region.h. */
#include "monitor/code/region.h"

#include "runtime/page.h"
#include "runtime/string.h"

#define REGIONS_MAX 32768

struct lock code_lock;

static struct region regions[REGIONS_MAX]; /* sorted, and without overlaps */
static size_t count;
static _Atomic uint32_t version; /* odd during a change */

/* The index of the first region that ends after `address`. */
static size_t search(uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (regions[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct region region_at(uint64_t address, uint64_t end)
{
    const size_t index = search(address);
    struct region region = {.end = index < count ? regions[index].start : end};
    if (index < count && regions[index].start <= address)
        region = regions[index];
    region.start = address;
    region.end = lesser(region.end, end);
    return region;
}

bool regions_reach(uint64_t start, uint64_t end, enum region_kind least)
{
    const uint32_t before = version;
    bool found = false;
    for (size_t i = search(start); i < count && regions[i].start < end && !found; i++)
        found = regions[i].kind >= least;
    atomic_thread_fence(memory_order_acquire);
    /* After a change meanwhile, send the caller to the lock. One who holds it sees no change. */
    return found || before % 2 != 0 || version != before;
}

uint32_t regions_version(void)
{
    return version;
}

bool regions_have_room(void)
{
    return count + 2 <= REGIONS_MAX;
}

/* Generated code and shared mappings come a page at a time, and would fill the list. */
static bool joins(const struct region *first, const struct region *second)
{
    return first->end == second->start && first->kind == second->kind && first->kind != REGION_DORMANT &&
           first->kind != REGION_VDSO && !first->from_file && !second->from_file &&
           first->writable == second->writable && first->writes_itself == second->writes_itself;
}

static void add_part(struct region *parts, size_t *made, const struct region *like, uint64_t start,
                     uint64_t end)
{
    parts[*made] = *like;
    parts[*made].start = start;
    parts[*made].end = end;
    if (*made > 0 && joins(&parts[*made - 1], &parts[*made]))
        parts[*made - 1].end = end;
    else
        ++*made;
}

void regions_set(const struct region *region)
{
    if (region->start >= region->end)
        return;
    const size_t first = search(region->start - (region->start != 0)); /* with the neighbours that touch it */
    size_t last = first;
    while (last < count && regions[last].start <= region->end)
        last++;

    /* What replaces regions[first..last): the part before, the region itself, and the part after. */
    struct region parts[3];
    size_t made = 0;
    if (first < last && regions[first].start < region->start)
        add_part(parts, &made, &regions[first], regions[first].start, region->start);
    if (region->kind != REGION_PLAIN)
        add_part(parts, &made, region, region->start, region->end);
    if (first < last && regions[last - 1].end > region->end)
        add_part(parts, &made, &regions[last - 1], region->end, regions[last - 1].end);
    if (count - (last - first) + made > REGIONS_MAX)
        return;

    version++;
    if (first + made != last)
        memmove(&regions[first + made], &regions[last], (count - last) * sizeof *regions);
    memcpy(&regions[first], parts, made * sizeof *regions);
    count = count - (last - first) + made;
    version++;
}
