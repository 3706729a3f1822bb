/* Stores and looks up the results of scans, and maps a file by one. See scan_cache.h. */
#include "monitor/code/scan_cache.h"

#include "gate/call.h"
#include "monitor/code/names.h"
#include "monitor/code/site.h"
#include "monitor/core/procfs.h"
#include "monitor/core/space.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <sys/mman.h>

#define ATTRIBUTE_SIZE 64

/* The value holds the whole identity, so the result for a file that has changed takes the old one's place. */
static const char *attribute_of(const struct code_identity *identity, char name[ATTRIBUTE_SIZE])
{
    format(name, ATTRIBUTE_SIZE, "user.%lx.%lx.%lx", identity->device, identity->inode, identity->offset);
    return name;
}

static void shift(struct scan_result *code, uint64_t distance)
{
    for (size_t i = 0; i < COUNT_OF(code->functions.table); i++) {
        code->functions.table[i].address += distance;
        code->functions.table[i].text += distance;
    }
    for (size_t i = 0; i < code->trap_count; i++)
        code->traps[i].address += distance;
}

static bool add_trap(struct scan_result *code, const struct instruction *trap)
{
    if ((trap->kind != INSTRUCTION_WRPKRU && trap->kind != INSTRUCTION_XRSTOR) || trap->rip_offset != 0 ||
        code->trap_count == SCAN_CACHE_TRAPS)
        return false;
    code->traps[code->trap_count++] = *trap;
    const uint64_t page = page_down(code->traps[0].address);
    return page_down(trap->address) == page && page_down(trap->address + trap->length - 1) == page;
}

static bool add_traps(struct scan_result *code, const struct region *region)
{
    FOR_REGIONS (part, region->start, region->end)
        if (part.kind != REGION_CODE)
            return false;
    FOR_SITES (site)
        if (site->address >= region->start && site->address < region->end && !add_trap(code, &site->replaced))
            return false;
    return true;
}

void scan_cache_remember(const struct code_identity *identity, const struct staging *staging,
                         const struct region *region)
{
    if (staging->all_data || staging->single_count > SCAN_CACHE_PAGES)
        return;
    struct scan_result code;
    memset(&code, 0, sizeof code);
    if (region->name != NULL && strlen(region->name->path) < sizeof code.name)
        format(code.name, sizeof code.name, "%s", region->name->path);
    code.identity = *identity;
    code.functions = region->functions;
    for (; code.page_count < staging->single_count; code.page_count++)
        code.pages[code.page_count] = staging->singles[code.page_count].page;
    code.only_traps = add_traps(&code, region);
    shift(&code, -region->start);
    char name[ATTRIBUTE_SIZE];
    AS_MONITOR(SYS_setxattr, image_path(), attribute_of(identity, name), &code, sizeof code, 0);
}

bool scan_cache_find(const struct code_identity *identity, struct scan_result *code)
{
    char name[ATTRIBUTE_SIZE];
    return AS_MONITOR(SYS_getxattr, image_path(), attribute_of(identity, name), code, sizeof *code) ==
               sizeof *code &&
           memcmp(&code->identity, identity, sizeof *identity) == 0;
}

static bool install_traps(const struct scan_result *code, int32_t fd, uint64_t page, uint64_t offset)
{
    struct staging staging;
    if (staging_read(&staging, page, PAGE, fd, offset, PAGE) < 0)
        return false;
    for (const struct instruction *trap = code->traps; trap < code->traps + code->trap_count; trap++)
        memset(staging.bytes + trap->address % PAGE, TRAP_BYTE, trap->length);
    return staging_install_if_clean(&staging, &(struct region){.kind = REGION_CODE, .from_file = true});
}

static bool map_part(int32_t fd, uint64_t start, uint64_t end, uint64_t offset)
{
    return start >= end || AS_MONITOR(SYS_mmap, start, end - start, PROT_READ | PROT_EXEC,
                                      MAP_PRIVATE | MAP_FIXED, fd, offset) >= 0;
}

bool scan_cache_map(const struct scan_result *found, int32_t fd, struct region *region)
{
    const uint64_t address = region->start;
    const struct code_identity *identity = &found->identity;
    const uint64_t end = address + identity->size;
    if (!found->only_traps || address == 0 || regions_reach(address - 1, end + 1, REGION_CODE) ||
        space_overlaps(address, identity->size) || !regions_have_room() || sites_free() < SCAN_CACHE_TRAPS)
        return false;
    struct scan_result code = *found;
    shift(&code, address);

    /* If a step fails, the range is listed wrongly until the caller maps it the slow way. */
    const uint64_t page = code.trap_count > 0 ? page_down(code.traps[0].address) : end;
    if (page < end && !install_traps(&code, fd, page, identity->offset + page - address))
        return false;
    region->functions = code.functions;
    regions_set(region);
    sites_forget(address, end);
    for (const struct instruction *trap = code.traps; trap < code.traps + code.trap_count; trap++)
        site_add(trap->address, trap->kind)->replaced = *trap;
    return map_part(fd, address, page, identity->offset) &&
           map_part(fd, page + PAGE, end, identity->offset + page + PAGE - address);
}
