#include "monitor/code/draft.h"

#include "gate/call.h"
#include "gate/program.h"
#include "monitor/code/code.h"
#include "monitor/space.h"
#include "runtime/string.h"

#include <errno.h>
#include <sys/mman.h>

#define SMALL (2 * PAGE)

static uint32_t open_drafts;

/* There are holes on both sides of each place, so that a draft has no neighbour. A small one lies in the gap
 * below the image, where it needs no page tables of its own. */
static uint64_t place_for(uint64_t size)
{
    _Static_assert(7 * SMALL <= TASK_GAP, "two small drafts and three holes");
    return size > SMALL ? space_start() + PAGE : image_start() - (open_drafts == 0 ? 3 : 6) * SMALL;
}

static int64_t begin(struct draft *draft, uint64_t target, uint64_t size)
{
    draft->target = target;
    draft->size = size;
    draft->bytes = (uint8_t *)place_for(size);
    draft->from_file = draft->all_data = draft->narrowed = false;
    draft->single_count = 0;
    return size > (open_drafts == 0 ? DRAFT_MAX : SMALL) || space_overlaps(target, size) ? -ENOMEM : 0;
}

int64_t draft_blank(struct draft *draft, uint64_t target, uint64_t size)
{
    const int64_t result = begin(draft, target, size);
    if (result < 0 || space_map((uint64_t)draft->bytes, size, KEY_PRIVATE) < 0)
        return -ENOMEM;
    open_drafts++;
    if (size > PAGE) /* one call instead of a fault for each page */
        KERNEL(SYS_madvise, draft->bytes, size, MADV_POPULATE_WRITE);
    return 0;
}

int64_t draft_of_memory(struct draft *draft, uint64_t target, uint64_t size)
{
    const int64_t result = draft_blank(draft, target, size);
    if (result < 0 || program_load(draft->bytes, target, size))
        return result;
    draft_discard(draft);
    return -EFAULT;
}

int64_t draft_of_file(struct draft *draft, uint64_t target, uint64_t size, int32_t fd, uint64_t offset)
{
    int64_t result = begin(draft, target, size);
    if (result == 0)
        result =
            KERNEL(SYS_mmap, draft->bytes, size, PROT_NONE, MAP_PRIVATE | MAP_FIXED_NOREPLACE, fd, offset);
    if (result < 0)
        return result == -EEXIST ? -ENOMEM : result;
    open_drafts++;
    draft->from_file = true;
    result = keys_protect((uint64_t)draft->bytes, size, PROT_READ, KEY_PRIVATE);
    if (result < 0)
        draft_discard(draft);
    return result;
}

/* The index at which the page is, or belongs. */
static uint32_t single_index(const struct draft *draft, uint64_t offset)
{
    uint32_t index = draft->single_count;
    while (index > 0 && draft->singles[index - 1].page >= offset / PAGE)
        index--;
    return index;
}

static struct single *make_single(struct draft *draft, uint64_t offset)
{
    const uint32_t index = single_index(draft, offset);
    struct single *single = &draft->singles[index];
    if (index < draft->single_count && single->page == offset / PAGE)
        return single;
    if (draft->single_count == DRAFT_SINGLES_MAX)
        return NULL;
    memmove(single + 1, single, (draft->single_count++ - index) * sizeof *single);
    *single = (struct single){.page = (uint32_t)(offset / PAGE)};
    return single;
}

void draft_narrow(struct draft *draft, const uint32_t *pages, uint32_t count)
{
    draft->narrowed = true;
    for (uint32_t i = 0; i < count; i++)
        if (make_single(draft, pages[i] * PAGE) == NULL)
            draft->narrowed = false;
}

void draft_keep_as_data(struct draft *draft, uint64_t offset)
{
    struct single *single = make_single(draft, offset);
    if (single != NULL)
        single->data = true;
    else
        draft->all_data = true;
}

bool draft_is_data(const struct draft *draft, uint64_t offset)
{
    const uint32_t index = single_index(draft, offset);
    return draft->all_data || (index < draft->single_count && draft->singles[index].page == offset / PAGE &&
                               draft->singles[index].data);
}

static bool copy_page(struct draft *draft, uint64_t offset)
{
    struct single *single = make_single(draft, offset);
    if (single == NULL || single->copied)
        return single != NULL;
    uint8_t saved[PAGE];
    uint8_t *page = draft->bytes + offset;
    memcpy(saved, page, PAGE);
    if (KERNEL(SYS_mmap, page, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) < 0)
        return false;
    if (keys_protect((uint64_t)page, PAGE, PROT_READ | PROT_WRITE, KEY_PRIVATE) < 0)
        code_out_of_memory();
    memcpy(page, saved, PAGE);
    single->copied = true;
    return true;
}

int64_t draft_write(struct draft *draft, uint64_t address, const void *bytes, size_t size)
{
    const uint64_t offset = address - draft->target;
    if (offset > draft->size || size > draft->size - offset)
        return -EFAULT;
    for (uint64_t page = page_down(offset); draft->from_file && page < offset + size; page += PAGE)
        if (!copy_page(draft, page))
            return -ENOMEM;
    memcpy(draft->bytes + offset, bytes, size);
    return 0;
}

bool draft_find(const struct draft *draft, size_t from, struct banned_hit *hit)
{
    if (!draft->narrowed)
        return banned_find(draft->bytes, draft->size, from, machine.avx2, hit);
    for (const struct single *single = draft->singles; single < draft->singles + draft->single_count;
         single++) {
        const uint64_t page = single->page * PAGE;
        if (banned_find(draft->bytes, lesser(page + PAGE + BANNED_REACH, draft->size),
                        greater(from, page - lesser(page, BANNED_REACH)), machine.avx2, hit))
            return true;
    }
    return false;
}

bool draft_meets_banned(const struct draft *draft, bool lower)
{
    uint8_t bytes[2 * BANNED_REACH];
    struct banned_hit hit;
    const uint64_t outside = lower ? draft->target - BANNED_REACH : draft->target + draft->size;
    if (region_at(outside, outside + 1).kind < REGION_CODE)
        return false;
    if (!program_load(bytes + (lower ? 0 : BANNED_REACH), outside, BANNED_REACH))
        return true; /* the program can fake a fault, by sending the signal */
    memcpy(bytes + (lower ? BANNED_REACH : 0), draft->bytes + (lower ? 0 : draft->size - BANNED_REACH),
           BANNED_REACH);
    return banned_find(bytes, sizeof bytes, 0, false, &hit);
}

bool draft_is_clean(const struct draft *draft)
{
    struct borrowed saved;
    struct banned_hit hit;
    vector_borrow(&saved);
    const bool clean =
        !draft_find(draft, 0, &hit) && !draft_meets_banned(draft, true) && !draft_meets_banned(draft, false);
    vector_return(&saved);
    return clean;
}

void draft_discard(struct draft *draft)
{
    KERNEL(SYS_munmap, draft->bytes, draft->size);
    open_drafts--;
}

static int64_t move_part(const struct draft *draft, uint64_t start, uint64_t end, const struct region *like)
{
    const bool data = draft_is_data(draft, start);
    const uint32_t protection = PROT_READ | (!data                            ? PROT_EXEC
                                             : like != NULL && like->writable ? PROT_WRITE
                                                                              : 0);
    int64_t result = like == NULL || regions_have_room() ? 0 : -ENOMEM;
    if (result == 0)
        result = keys_protect((uint64_t)draft->bytes + start, end - start, protection, 0);
    if (result == 0)
        result = KERNEL(SYS_mremap, draft->bytes + start, end - start, end - start,
                        MREMAP_MAYMOVE | MREMAP_FIXED, draft->target + start);
    if (result >= 0 && like != NULL) {
        struct region part = *like;
        part.start = draft->target + start;
        part.end = draft->target + end;
        part.kind = data ? REGION_OUTLINE : like->kind;
        regions_set(&part);
    }
    return result < 0 ? result : 0;
}

/* mremap moves one mapping at a time. */
int64_t draft_install(struct draft *draft, const struct region *region)
{
    int64_t result = 0;
    FOR_REGIONS (listed, draft->target, draft->target + draft->size)
        if (region == NULL && listed.kind != REGION_CODE && listed.kind != REGION_STUBS)
            result = -EFAULT;
    /* Else a part would lie next to old code for a moment, which it has not been searched with. */
    if (result == 0 && draft->single_count > 0 &&
        regions_reach(draft->target, draft->target + draft->size, REGION_CODE))
        result = KERNEL(SYS_mmap, draft->target, draft->size, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
    for (uint64_t moved = 0, next = 0; moved < draft->size && result >= 0;) {
        uint64_t end = next < draft->single_count ? draft->singles[next].page * PAGE : draft->size;
        if (end == moved) {
            end += PAGE;
            next++;
        }
        result = move_part(draft, moved, end, region);
        moved = end;
    }
    if (result < 0)
        draft_discard(draft);
    else
        open_drafts--;
    return result;
}

bool draft_install_if_clean(struct draft *draft, const struct region *region)
{
    if (draft_is_clean(draft))
        return draft_install(draft, region) == 0;
    draft_discard(draft);
    return false;
}

bool draft_patch(uint64_t address, const void *bytes, size_t size)
{
    const uint64_t start = page_down(address);
    const uint64_t end = page_up(address + size);
    struct draft draft;
    if (draft_of_memory(&draft, start, end - start) < 0)
        return false;
    draft_write(&draft, address, bytes, size);
    return draft_install_if_clean(&draft, NULL);
}
