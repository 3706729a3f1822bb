/* Finds room for each stub within a jump's reach of its site, and maps pages for them. */
#include "monitor/code/stub.h"

#include "gate/call.h"
#include "gate/gate.h"
#include "monitor/code/staging.h"
#include "monitor/core/space.h"
#include "runtime/string.h"

#include <sys/mman.h>
#include <sys/resource.h>

#define PAGES_MAX 256
#define PROBES 16
#define GIB (UINT64_C(1) << 30)
#define STACK_ROOM (16 * GIB)          /* beyond the present limit, which the program may raise */
#define HEAP_ROOM (UINT64_C(64) << 20) /* above the present break */
#define LOW_STUBS UINT64_C(0x1ff000)   /* just below where linkers put a program */
#define FILLER 0xcc

/* The list only grows, under code_lock, and the count is raised last. So a reader needs no lock. */
static uint64_t pages[PAGES_MAX];
static _Atomic uint32_t page_count;
static uint64_t ceiling;        /* no stub lies above it; set once */
static _Atomic uint64_t hinted; /* the lowest hint so far, or 0 where the kernel's own choice will do */

void stub_init(uint64_t stack, uint64_t vdso)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    AS_MONITOR(SYS_getrlimit, RLIMIT_STACK, &limit);
    ceiling = stack - lesser(stack, lesser(limit.rlim_cur, stack) + STACK_ROOM);
    if (vdso == 0 || vdso > stack) /* older kernels keep it apart from the other mappings */
        return;
    /* The vDSO is the highest mapping, and the stack cannot grow past it in any case. */
    ceiling = greater(ceiling, vdso);
    hinted = vdso + JUMP_REACH > ceiling ? page_down(vdso - JUMP_REACH) : 0;
}

uint64_t stub_hint(uint64_t size)
{
    uint64_t end = hinted;
    while (end > size && !atomic_compare_exchange_weak(&hinted, &end, end - size))
        continue;
    return end > size ? end - size : 0;
}

bool stub_page_holds(uint64_t address)
{
    for (uint32_t i = page_count; i > 0; i--)
        if (pages[i - 1] == page_down(address))
            return true;
    return false;
}

/* The lowest free place in the page that the plan allows, or 0. */
static uint64_t place_in(uint64_t page, const struct patch_plan *plan)
{
    uint64_t place = greater(page, plan->stub_low);
    for (bool moved = true; moved;) {
        moved = false;
        FOR_SITES (site)
            if (site->stub < place + STUB_MAX && site->stub + site->stub_size > place) {
                place = site->stub + site->stub_size;
                moved = true;
            }
    }
    return place <= plan->stub_high && place + STUB_MAX <= page + PAGE ? place : 0;
}

static bool may_map(uint64_t page)
{
    const bool heap_grows_there = page >= program_heap.start && page < program_heap.end + HEAP_ROOM;
    return page + PAGE <= ceiling && !space_overlaps(page, PAGE) && !heap_grows_there;
}

/* The program's own stubs go just below its heap, so that they come after its code in /proc/PID/maps. Others
 * go far from their site, since what a program has just unmapped nearby, it may map again with MAP_FIXED. */
static uint64_t map_page(const struct patch_plan *plan)
{
    const uint64_t site = plan->replaced.address;
    const uint64_t away = site > 2 * GIB ? site - GIB : LOW_STUBS - page_count * PAGE;
    const uint64_t ideals[] = {program_heap.start - site < 2 * JUMP_REACH
                                   ? lesser(program_heap.start, site + GIB) - (page_count + 1) * PAGE
                                   : away,
                               away};
    for (uint64_t i = 0; i < COUNT_OF(ideals) + PROBES && page_count < PAGES_MAX; i++) {
        const uint64_t page =
            page_down(i < COUNT_OF(ideals) ? lesser(greater(ideals[i], plan->stub_low), plan->stub_high)
                                           : plan->stub_low + (plan->stub_high - plan->stub_low) / PROBES *
                                                                  (i + 1 - COUNT_OF(ideals)));
        if (may_map(page) && place_in(page, plan) != 0 &&
            AS_MONITOR(SYS_mmap, page, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
                       -1) >= 0)
            return page;
    }
    return 0;
}

static bool fill_page(uint64_t page, uint64_t place, const uint8_t *code, size_t size)
{
    struct staging staging;
    if (staging_blank(&staging, page, PAGE) == 0) {
        memset(staging.bytes, FILLER, PAGE);
        staging_write(&staging, place, code, size);
        if (staging_install_if_clean(
                &staging, &(struct region){.start = page, .end = page + PAGE, .kind = REGION_STUBS})) {
            pages[page_count] = page;
            page_count++;
            return true;
        }
    }
    AS_MONITOR(SYS_munmap, page, PAGE);
    return false;
}

/* Returns the place that it has tried, or 0 if there is none. */
static uint64_t attempt(struct site *site, const struct patch_plan *plan)
{
    uint64_t place = 0;
    for (uint32_t i = 0; i < page_count && place == 0; i++)
        place = place_in(pages[i], plan);
    const uint64_t fresh = place == 0 ? map_page(plan) : 0;
    if (fresh != 0)
        place = place_in(fresh, plan);
    if (place == 0)
        return 0;

    uint8_t code[STUB_MAX];
    const size_t size =
        patch_stub(plan, place, (uint32_t)(site - sites), (uint64_t)gate_entry, code, &site->stub_head);
    if (fresh != 0 ? fill_page(fresh, place, code, size) : staging_patch(place, code, size)) {
        site->stub = place;
        site->plan = plan->kind;
        site->stub_size = (uint8_t)size;
    }
    return place;
}

/* A displacement in the stub may spell a banned sequence. It differs at the next address, so this tries
 * again. */
bool stub_make(struct site *site, const struct patch_plan *plan)
{
    struct patch_plan narrowed = *plan;
    site->stub = 0;
    for (uint32_t tries = 0; tries < 3 && site->stub == 0 && narrowed.stub_low <= narrowed.stub_high;
         tries++) {
        const uint64_t place = attempt(site, &narrowed);
        if (place == 0)
            break;
        narrowed.stub_low = place + 1;
    }
    return site->stub != 0;
}
