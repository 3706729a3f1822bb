#include "monitor/draft.h"

#include "gate/call.h"
#include "gate/program.h"
#include "monitor/space.h"
#include "runtime/string.h"
#include "sigstack/sigstack.h"

#include <errno.h>
#include <sys/mman.h>

static int64_t begin(struct draft *draft, uint64_t target, uint64_t size)
{
    draft->target = target;
    draft->size = size;
    draft->bytes = (uint8_t *)(space_start() + PAGE); /* holes on both sides, so that it has no neighbour */
    draft->from_file = false;
    draft->copy_count = 0;
    return size > DRAFT_MAX || space_overlaps(target, size) || !regions_have_room() ? -ENOMEM : 0;
}

int64_t draft_blank(struct draft *draft, uint64_t target, uint64_t size)
{
    const int64_t result = begin(draft, target, size);
    if (result < 0 || space_map((uint64_t)draft->bytes, size, KEY_PRIVATE) < 0)
        return -ENOMEM;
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
    draft->from_file = true;
    result = keys_protect((uint64_t)draft->bytes, size, PROT_READ, KEY_PRIVATE);
    if (result < 0)
        draft_discard(draft);
    return result;
}

static int64_t copy_page(struct draft *draft, uint64_t offset)
{
    uint32_t index = draft->copy_count;
    while (index > 0 && draft->copies[index - 1] > offset)
        index--;
    if (index > 0 && draft->copies[index - 1] == offset)
        return 0;
    if (draft->copy_count == DRAFT_COPIES_MAX)
        return -ENOMEM;
    uint8_t saved[PAGE];
    uint8_t *page = draft->bytes + offset;
    memcpy(saved, page, PAGE);
    if (KERNEL(SYS_mmap, page, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) < 0 ||
        keys_protect((uint64_t)page, PAGE, PROT_READ | PROT_WRITE, KEY_PRIVATE) < 0)
        return -ENOMEM;
    memcpy(page, saved, PAGE);
    memmove(&draft->copies[index + 1], &draft->copies[index], (draft->copy_count++ - index) * sizeof offset);
    draft->copies[index] = offset;
    return 0;
}

int64_t draft_write(struct draft *draft, uint64_t address, const void *bytes, size_t size)
{
    const uint64_t offset = address - draft->target;
    if (offset > draft->size || size > draft->size - offset)
        return -EFAULT;
    for (uint64_t page = page_down(offset); draft->from_file && page < offset + size; page += PAGE)
        if (copy_page(draft, page) < 0)
            return -ENOMEM;
    memcpy(draft->bytes + offset, bytes, size);
    return 0;
}

bool draft_find(const struct draft *draft, size_t from, struct banned_hit *hit)
{
    return banned_find(draft->bytes, draft->size, from, machine.avx2, hit);
}

/* A neighbour that cannot be read cannot be run either, and is searched in its turn when that changes. */
static uint64_t find_at_border(const struct draft *draft, uint64_t border, struct banned_hit *hit)
{
    uint8_t bytes[2 * BANNED_REACH];
    const bool lower = border == draft->target;
    const uint64_t outside = lower ? border - BANNED_REACH : border;
    const struct region neighbour = region_at(outside, outside + 1);
    if (!region_is_executable(&neighbour) ||
        !program_load(bytes + (lower ? 0 : BANNED_REACH), outside, BANNED_REACH))
        return 0;
    memcpy(bytes + (lower ? BANNED_REACH : 0), draft->bytes + (lower ? 0 : draft->size - BANNED_REACH),
           BANNED_REACH);
    return banned_find(bytes, sizeof bytes, 0, false, hit) ? border - BANNED_REACH + hit->start : 0;
}

uint64_t draft_find_across(const struct draft *draft, struct banned_hit *hit)
{
    const uint64_t below = find_at_border(draft, draft->target, hit);
    return below != 0 ? below : find_at_border(draft, draft->target + draft->size, hit);
}

void draft_discard(struct draft *draft)
{
    KERNEL(SYS_munmap, draft->bytes, draft->size);
}

/* mremap moves one mapping at a time. Returns the offset up to which all has been moved. */
static uint64_t move_parts(const struct draft *draft, int64_t *result)
{
    uint64_t moved = 0;
    for (uint32_t next = 0; moved < draft->size;) {
        uint64_t end = next < draft->copy_count ? draft->copies[next] : draft->size;
        if (end == moved) {
            end += PAGE;
            next++;
        }
        *result = KERNEL(SYS_mremap, draft->bytes + moved, end - moved, end - moved,
                         MREMAP_MAYMOVE | MREMAP_FIXED, draft->target + moved);
        if (*result < 0)
            break;
        moved = end;
    }
    return moved;
}

int64_t draft_install(struct draft *draft, const struct region *region)
{
    int64_t result = keys_protect((uint64_t)draft->bytes, draft->size, PROT_READ | PROT_EXEC, 0);
    const uint64_t moved = result == 0 ? move_parts(draft, &result) : 0;
    /* Half of it would be next to old code that it was not searched with. */
    if (moved > 0 && moved < draft->size)
        monitor_tampered("the mappings ran out while code was being replaced");
    if (moved == 0) {
        draft_discard(draft);
        return result;
    }
    if (region != NULL)
        regions_set(region);
    return 0;
}

bool draft_is_clean(const struct draft *draft)
{
    struct borrowed saved;
    struct banned_hit hit;
    vector_borrow(&saved);
    const bool clean = !draft_find(draft, 0, &hit) && draft_find_across(draft, &hit) == 0;
    vector_return(&saved);
    return clean;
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
    FOR_REGIONS (region, start, end)
        if (region.kind != REGION_CODE && region.kind != REGION_STUBS)
            return false;
    struct draft draft;
    if (draft_of_memory(&draft, start, end - start) < 0)
        return false;
    draft_write(&draft, address, bytes, size);
    return draft_install_if_clean(&draft, NULL);
}
