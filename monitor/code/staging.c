/* Maps, searches and moves the staging area. See staging.h for why that is safe. */
#include "monitor/code/staging.h"

#include "gate/call.h"
#include "gate/program.h"
#include "monitor/code/code.h"
#include "monitor/code/readers.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "runtime/string.h"

#include <errno.h>
#include <sys/mman.h>

#define SMALL (2 * PAGE)

static uint32_t open_stagings; /* guarded by code_lock */

/* The kernel merges two anonymous mappings only if they are adjacent parts of what was once one mapping. So
 * the pages of generated code all come from one, the donor, at the offset that their target has in its
 * window. Otherwise each page would remain a mapping of its own. The donor's first page is never given away.
 * It begins one page past a multiple of the window, so that it gets no huge page. */
#define WINDOW (512 * PAGE)
#define DONOR (donor_start() + PAGE)
static int32_t donor_pid; /* 0 while it is not whole. After a fork the kernel no longer merges its parts */

static bool donor_is_ready(void)
{
    if (donor_pid == task_self()->pid)
        return true;
    AS_MONITOR(SYS_munmap, DONOR, PAGE + WINDOW);
    donor_pid = space_map(DONOR, PAGE + WINDOW, KEY_PRIVATE) == 0 ? task_self()->pid : 0;
    return donor_pid != 0;
}

/* The area's pages have been moved or unmapped. The donor gets fresh ones. */
static void finish(const struct staging *staging)
{
    open_stagings--;
    if ((uint64_t)staging->bytes - DONOR <= WINDOW &&
        space_map((uint64_t)staging->bytes, staging->size, KEY_PRIVATE) < 0)
        donor_pid = 0;
}

/* There are holes on both sides of each place, so that staged code has no neighbour. A small one lies in the
 * gap below the image, where it needs no page tables of its own. */
static uint64_t place_for(uint64_t size)
{
    _Static_assert(7 * SMALL <= TASK_GAP, "two small areas and three holes");
    return size > SMALL ? space_start() + PAGE : image_start() - (open_stagings == 0 ? 3 : 6) * SMALL;
}

static int64_t begin(struct staging *staging, uint64_t target, uint64_t size)
{
    staging->target = target;
    staging->size = size;
    staging->bytes = (uint8_t *)place_for(size);
    staging->from_file = staging->all_data = staging->narrowed = false;
    staging->single_count = 0;
    return size > (open_stagings == 0 ? STAGING_MAX : SMALL) || space_overlaps(target, size) ? -ENOMEM : 0;
}

int64_t staging_blank(struct staging *staging, uint64_t target, uint64_t size)
{
    const int64_t result = begin(staging, target, size);
    if (result < 0 || space_map((uint64_t)staging->bytes, size, KEY_PRIVATE) < 0)
        return -ENOMEM;
    open_stagings++;
    if (size > PAGE) /* one call instead of a fault for each page */
        AS_MONITOR(SYS_madvise, staging->bytes, size, MADV_POPULATE_WRITE);
    return 0;
}

int64_t staging_of_memory(struct staging *staging, uint64_t target, uint64_t size)
{
    const struct region region = region_at(target, target + size);
    const bool donated = region.kind >= REGION_PENDING && region.kind <= REGION_CODE && !region.from_file &&
                         region.object == 0 && open_stagings == 0 && target % WINDOW + size <= WINDOW &&
                         donor_is_ready();
    const int64_t result = donated ? begin(staging, target, size) : staging_blank(staging, target, size);
    if (result == 0 && donated) {
        staging->bytes = (uint8_t *)(DONOR + PAGE + target % WINDOW);
        open_stagings++;
    }
    if (result < 0 || program_load(staging->bytes, target, size))
        return result;
    staging_discard(staging);
    return -EFAULT;
}

int64_t staging_read(struct staging *staging, uint64_t target, uint64_t size, int32_t fd, uint64_t offset,
                     uint64_t count)
{
    const struct reader file = file_reader(fd);
    const int64_t result = staging_blank(staging, target, size);
    if (result < 0 || reader_exact(&file, offset, staging->bytes, count))
        return result;
    staging_discard(staging);
    return -EIO;
}

int64_t staging_of_file(struct staging *staging, uint64_t target, uint64_t size, int32_t fd, uint64_t offset)
{
    int64_t result = begin(staging, target, size);
    if (result == 0)
        result = AS_MONITOR(SYS_mmap, staging->bytes, size, PROT_NONE, MAP_PRIVATE | MAP_FIXED_NOREPLACE, fd,
                            offset);
    if (result < 0)
        return result == -EEXIST ? -ENOMEM : result;
    open_stagings++;
    staging->from_file = true;
    result = keys_protect((uint64_t)staging->bytes, size, PROT_READ, KEY_PRIVATE);
    if (result < 0)
        staging_discard(staging);
    return result;
}

/* The index at which the page is, or belongs. */
static uint32_t single_index(const struct staging *staging, uint64_t offset)
{
    uint32_t index = staging->single_count;
    while (index > 0 && staging->singles[index - 1].page >= offset / PAGE)
        index--;
    return index;
}

static struct single *make_single(struct staging *staging, uint64_t offset)
{
    const uint32_t index = single_index(staging, offset);
    struct single *single = &staging->singles[index];
    if (index < staging->single_count && single->page == offset / PAGE)
        return single;
    if (staging->single_count == STAGING_SINGLES_MAX)
        return NULL;
    memmove(single + 1, single, (staging->single_count++ - index) * sizeof *single);
    *single = (struct single){.page = (uint32_t)(offset / PAGE)};
    return single;
}

void staging_narrow(struct staging *staging, const uint32_t *pages, uint32_t count)
{
    staging->narrowed = true;
    for (uint32_t i = 0; i < count; i++)
        staging->narrowed &= make_single(staging, pages[i] * PAGE) != NULL;
}

void staging_keep_as_data(struct staging *staging, uint64_t offset)
{
    struct single *single = make_single(staging, offset);
    if (single != NULL)
        single->data = true;
    else
        staging->all_data = true;
}

bool staging_is_data(const struct staging *staging, uint64_t offset)
{
    const uint32_t index = single_index(staging, offset);
    return staging->all_data ||
           (index < staging->single_count && staging->singles[index].page == offset / PAGE &&
            staging->singles[index].data);
}

static bool copy_page(struct staging *staging, uint64_t offset)
{
    struct single *single = make_single(staging, offset);
    if (single == NULL || single->copied)
        return single != NULL;
    uint8_t saved[PAGE];
    uint8_t *page = staging->bytes + offset;
    memcpy(saved, page, PAGE);
    if (AS_MONITOR(SYS_mmap, page, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) < 0)
        return false;
    if (keys_protect((uint64_t)page, PAGE, PROT_READ | PROT_WRITE, KEY_PRIVATE) < 0)
        code_out_of_memory();
    memcpy(page, saved, PAGE);
    single->copied = true;
    return true;
}

int64_t staging_write(struct staging *staging, uint64_t address, const void *bytes, size_t size)
{
    const uint64_t offset = address - staging->target;
    if (offset > staging->size || size > staging->size - offset)
        return -EFAULT;
    for (uint64_t page = page_down(offset); staging->from_file && page < offset + size; page += PAGE)
        if (!copy_page(staging, page))
            return -ENOMEM;
    memcpy(staging->bytes + offset, bytes, size);
    return 0;
}

bool staging_find(const struct staging *staging, size_t from, struct banned_hit *hit)
{
    if (!staging->narrowed)
        return banned_find(staging->bytes, staging->size, from, machine.avx2, hit);
    for (const struct single *single = staging->singles; single < staging->singles + staging->single_count;
         single++) {
        const uint64_t page = single->page * PAGE;
        if (banned_find(staging->bytes, lesser(page + PAGE + BANNED_REACH, staging->size),
                        greater(from, page - lesser(page, BANNED_REACH)), machine.avx2, hit))
            return true;
    }
    return false;
}

bool staging_meets_banned(const struct staging *staging, bool lower)
{
    uint8_t bytes[2 * BANNED_REACH];
    struct banned_hit hit;
    const uint64_t outside = lower ? staging->target - BANNED_REACH : staging->target + staging->size;
    if (region_at(outside, outside + 1).kind < REGION_CODE)
        return false;
    if (!program_load(bytes + (lower ? 0 : BANNED_REACH), outside, BANNED_REACH))
        return true; /* the program can fake a fault, by sending the signal */
    memcpy(bytes + (lower ? BANNED_REACH : 0), staging->bytes + (lower ? 0 : staging->size - BANNED_REACH),
           BANNED_REACH);
    return banned_find(bytes, sizeof bytes, 0, false, &hit);
}

bool staging_is_clean(const struct staging *staging)
{
    struct borrowed saved;
    struct banned_hit hit;
    vector_borrow(&saved);
    const bool clean = !staging_find(staging, 0, &hit) && !staging_meets_banned(staging, true) &&
                       !staging_meets_banned(staging, false);
    vector_return(&saved);
    return clean;
}

void staging_discard(struct staging *staging)
{
    AS_MONITOR(SYS_munmap, staging->bytes, staging->size);
    finish(staging);
}

static int64_t move_part(const struct staging *staging, uint64_t start, uint64_t end,
                         const struct region *like)
{
    const bool data = staging_is_data(staging, start);
    const uint32_t protection = PROT_READ | (!data                            ? PROT_EXEC
                                             : like != NULL && like->writable ? PROT_WRITE
                                                                              : 0);
    int64_t result = like == NULL || regions_have_room() ? 0 : -ENOMEM;
    if (result == 0)
        result = keys_protect((uint64_t)staging->bytes + start, end - start, protection, 0);
    if (result == 0)
        result = AS_MONITOR(SYS_mremap, staging->bytes + start, end - start, end - start,
                            MREMAP_MAYMOVE | MREMAP_FIXED, staging->target + start);
    if (result >= 0 && like != NULL) {
        struct region part = *like;
        part.start = staging->target + start;
        part.end = staging->target + end;
        part.kind = data ? REGION_XOL : like->kind;
        regions_set(&part);
    }
    return result < 0 ? result : 0;
}

/* mremap moves one mapping at a time. */
int64_t staging_install(struct staging *staging, const struct region *region)
{
    int64_t result = 0;
    FOR_REGIONS (listed, staging->target, staging->target + staging->size)
        if (region == NULL && listed.kind != REGION_CODE && listed.kind != REGION_STUBS)
            result = -EFAULT;
    /* Old code goes first. Otherwise a part would lie next to it for a moment, across a border that has not
     * been searched. */
    if (result == 0 && staging->single_count > 0 &&
        regions_reach(staging->target, staging->target + staging->size, REGION_CODE))
        result = AS_MONITOR(SYS_mmap, staging->target, staging->size, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
    for (uint64_t moved = 0, next = 0; moved < staging->size && result >= 0;) {
        uint64_t end = next < staging->single_count ? staging->singles[next].page * PAGE : staging->size;
        if (end == moved) {
            end += PAGE;
            next++;
        }
        result = move_part(staging, moved, end, region);
        moved = end;
    }
    if (result < 0)
        staging_discard(staging);
    else
        finish(staging);
    return result;
}

bool staging_install_if_clean(struct staging *staging, const struct region *region)
{
    if (staging_is_clean(staging))
        return staging_install(staging, region) == 0;
    staging_discard(staging);
    return false;
}

bool staging_patch(uint64_t address, const void *bytes, size_t size)
{
    const uint64_t start = page_down(address);
    struct staging staging;
    if (staging_of_memory(&staging, start, page_up(address + size) - start) < 0)
        return false;
    staging_write(&staging, address, bytes, size);
    return staging_install_if_clean(&staging, NULL);
}
