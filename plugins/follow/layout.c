/* Gives a leader and its followers the same random addresses where jemalloc's decisions depend on them: when
 * it reads the clock and wakes its thread. It seeds its random numbers with the address of its thread-local
 * storage, which lies in the loader's own heap or in a thread's stack, and it reserves its memory with
 * MAP_NORESERVE. Those mappings get a hint. All else stays where the kernel's ASLR puts it. */
#include "follow.h"

#include <sys/mman.h>

/* Just below the kernel's usual mappings, where the sanitizers allow memory too. */
#define REGION_START UINT64_C(0x7e8000000000)
#define REGION_SIZE (UINT64_C(1) << 39)
#define AREA_SIZE (UINT64_C(1) << 36)
#define PLAIN (MAP_PRIVATE | MAP_ANONYMOUS)

/* Each kind of mapping has its own, so that versions which differ in one still agree on the others. */
enum area { LOADER, STACKS, RESERVES, AREAS };

static uint64_t base; /* of the areas; 0 if no hints are given */
static _Atomic uint64_t used[AREAS];

void layout_choose(uint64_t position)
{
    uint64_t mixed = (stream->seed + position) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
    if (stream->seed != 0)
        base = REGION_START + ((mixed >> 16) % (REGION_SIZE - AREAS * AREA_SIZE) & -PAGE_SIZE);
}

void layout_before(struct thread *self, struct lz_call *call)
{
    const uint32_t flags = (uint32_t)call->arg[3];
    const enum area area = flags == (PLAIN | MAP_STACK)            ? STACKS
                           : flags == (PLAIN | MAP_NORESERVE)      ? RESERVES
                           : flags == PLAIN && calls_from_loader() ? LOADER
                                                                   : AREAS;
    self->area =
        area != AREAS && base != 0 && call->arg[0] == 0 && call->arg[1] < AREA_SIZE ? &used[area] : NULL;
    if (self->area != NULL)
        call->arg[0] = base + area * AREA_SIZE + used[area] % AREA_SIZE;
}

/* This waits for the result, since an interrupted call passes `before` twice. The loader would join two
 * mappings that touch, so its have a gap. */
void layout_after(const struct thread *self, const struct lz_call *call)
{
    if (self->area != NULL)
        *self->area +=
            ((call->arg[1] + PAGE_SIZE - 1) & -PAGE_SIZE) + (self->area == &used[LOADER] ? PAGE_SIZE : 0);
}
