#include "monitor/code/known.h"

#include "gate/call.h"
#include "monitor/code/draft.h"
#include "monitor/code/readers.h"
#include "monitor/code/site.h"
#include "monitor/space.h"
#include "runtime/string.h"

#include <sys/mman.h>

#define WORTH_KNOWING (16 * PAGE)

struct known_code known_code[KNOWN_MAX];

static void shift(struct known_code *code, uint64_t distance)
{
    for (size_t i = 0; i < COUNT_OF(code->functions.table); i++) {
        code->functions.table[i].address += distance;
        code->functions.table[i].text += distance;
    }
    for (size_t i = 0; i < code->trap_count; i++)
        code->traps[i].address += distance;
}

static bool add_trap(struct known_code *code, const struct instruction *trap)
{
    if ((trap->kind != INSTRUCTION_WRPKRU && trap->kind != INSTRUCTION_XRSTOR) || trap->rip_offset != 0 ||
        code->trap_count == KNOWN_TRAPS)
        return false;
    code->traps[code->trap_count++] = *trap;
    const uint64_t page = page_down(code->traps[0].address);
    return page_down(trap->address) == page && page_down(trap->address + trap->length - 1) == page;
}

void known_remember(const struct code_identity *identity, const struct region *region)
{
    struct known_code code = {*identity, .functions = region->functions};
    FOR_REGIONS (part, region->start, region->end)
        if (part.kind != REGION_CODE)
            return;
    FOR_SITES (site)
        if (site->address >= region->start && site->address < region->end &&
            !add_trap(&code, &site->replaced))
            return;
    shift(&code, -region->start);

    /* libc and its loader, which have traps, displace a library that has none. */
    struct known_code *place = NULL;
    for (struct known_code *other = known_code; other < known_code + KNOWN_MAX; other++) {
        if (memcmp(&other->identity, identity, sizeof *identity) == 0)
            return;
        if (other->identity.size == 0 || (place == NULL && other->trap_count == 0 && code.trap_count > 0))
            place = other;
    }
    if (place != NULL && (identity->size >= WORTH_KNOWING || code.trap_count > 0))
        *place = code;
}

static bool install_traps(const struct known_code *code, int32_t fd, uint64_t page, uint64_t offset)
{
    const struct reader file = file_reader(fd);
    struct draft draft;
    if (draft_blank(&draft, page, PAGE) < 0)
        return false;
    if (!reader_exact(&file, offset, draft.bytes, PAGE)) {
        draft_discard(&draft);
        return false;
    }
    for (const struct instruction *trap = code->traps; trap < code->traps + code->trap_count; trap++)
        memset(draft.bytes + trap->address % PAGE, TRAP_BYTE, trap->length);
    return draft_install_if_clean(&draft, &(struct region){.kind = REGION_CODE, .from_file = true});
}

static bool map_part(int32_t fd, uint64_t start, uint64_t end, uint64_t offset)
{
    return start >= end || KERNEL(SYS_mmap, start, end - start, PROT_READ | PROT_EXEC,
                                  MAP_PRIVATE | MAP_FIXED, fd, offset) >= 0;
}

bool known_map(const struct code_identity *identity, int32_t fd, uint64_t address)
{
    const struct known_code *found = known_code;
    while (found < known_code + KNOWN_MAX && memcmp(&found->identity, identity, sizeof *identity) != 0)
        found++;
    const uint64_t end = address + identity->size;
    if (found == known_code + KNOWN_MAX || address == 0 || regions_reach(address - 1, end + 1, REGION_CODE) ||
        space_overlaps(address, identity->size) || !regions_have_room() || sites_free() < KNOWN_TRAPS)
        return false;
    struct known_code code = *found;
    shift(&code, address);

    /* If a step fails, the range is listed wrongly until the caller maps it the slow way. */
    const uint64_t page = code.trap_count > 0 ? page_down(code.traps[0].address) : end;
    if (page < end && !install_traps(&code, fd, page, identity->offset + page - address))
        return false;
    regions_set(&(struct region){address, end, REGION_CODE, .from_file = true, .functions = code.functions});
    sites_forget(address, end);
    for (const struct instruction *trap = code.traps; trap < code.traps + code.trap_count; trap++)
        site_add(trap->address, trap->kind)->replaced = *trap;
    return map_part(fd, address, page, identity->offset) &&
           map_part(fd, page + PAGE, end, identity->offset + page + PAGE - address);
}
