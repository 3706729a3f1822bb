/* The monitor's part of the address space. All memory that it trusts lies here, so one comparison keeps the
 * program's calls away from it. Only what is in use is mapped: a reservation would count against RLIMIT_AS.
 *
 *     space_start | large staging area | ... | ring | ... | domains' heaps and stacks | ... |
 *     task 1 | task 0 | small staging areas | image | space_end
 *
 * The kernel may put a mapping of the program into a hole. That does no harm, since the monitor maps over
 * nothing, and nothing there can become executable. */
#ifndef LZBOX_MONITOR_CORE_SPACE_H
#define LZBOX_MONITOR_CORE_SPACE_H

#include "abi/settings.h"
#include "gate/keys.h"

#define SPACE_SIZE (UINT64_C(1) << 40)
#define STAGING_MAX (SPACE_SIZE / 4)
#define DOMAINS_SIZE (SPACE_SIZE / 16)
#define TASK_STRIDE (UINT64_C(8) << 20) /* from one task to the next */
#define TASK_GAP (16 * PAGE)            /* the hole on each side of a task */
#define TASK_MAX 65536

static inline uint64_t image_start(void)
{
    return settings.segments[0].start;
}

/* A multiple of 1 GiB, because the kernel rounds a range in a huge-page mapping up by that much. */
static inline uint64_t space_start(void)
{
    return (image_start() - SPACE_SIZE) >> 30 << 30;
}

/* Areas of monitor/code, above the large staging area: the source of generated code's pages (staging.c), the
 * shared pages that copies stand in for (shared.c), and the list of regions. */
#define CODE_AREA_SIZE (UINT64_C(1) << 30)
static inline uint64_t donor_start(void)
{
    return space_start() + STAGING_MAX + CODE_AREA_SIZE;
}

static inline uint64_t parking_start(void)
{
    return donor_start() + CODE_AREA_SIZE;
}

static inline uint64_t regions_start(void)
{
    return parking_start() + CODE_AREA_SIZE;
}

/* The rings to the supervisor lie between the large staging area and the tasks. */
static inline uint64_t ring_start(void)
{
    return space_start() + SPACE_SIZE / 8 * 3;
}

/* The program's own seccomp filters lie just below the rings. */
#define FILTERS_SIZE (UINT64_C(64) << 20)
static inline uint64_t filters_start(void)
{
    return ring_start() - FILTERS_SIZE;
}

static inline uint64_t domains_start(void)
{
    return space_start() + SPACE_SIZE / 2 - DOMAINS_SIZE;
}

/* The exchange areas of confined domains lie just below. */
#define EXCHANGE_SIZE (SPACE_SIZE / 64)
static inline uint64_t exchange_start(void)
{
    return domains_start() - EXCHANGE_SIZE;
}

/* Plugins' memory, a little above the ring. */
#define PLUGIN_HEAP_SIZE (SPACE_SIZE / 128)
static inline uint64_t heap_start(void)
{
    return ring_start() + PLUGIN_HEAP_SIZE;
}

static inline uint64_t space_end(void)
{
    return settings.segments[settings.segment_count - 1].end;
}

static inline bool space_overlaps(uint64_t address, uint64_t size)
{
    return address < space_end() && (address >= space_start() || size > space_start() - address);
}

/* The program's brk heap. Guarded by code_lock. */
extern struct program_heap {
    uint64_t start, end;
} program_heap;

/* Maps fresh writable pages that were never within the program's reach. Returns 0 or a negative errno. */
int64_t space_map(uint64_t address, uint64_t size, uint32_t key);

#endif
