/* The table of sites, and taking their patches out again. */
#include "monitor/code/site.h"

#include "gate/program.h"
#include "monitor/code/staging.h"
#include "runtime/string.h"

struct site sites[SITES_MAX];
uint32_t site_count;

struct site *site_find(uint64_t address)
{
    FOR_SITES (site)
        if (site->address == address)
            return site;
    return NULL;
}

struct site *site_add(uint64_t address, enum instruction_kind kind)
{
    struct site *site = sites;
    while (site < sites + site_count && site->address != 0)
        site++;
    if (site == sites + SITES_MAX)
        return NULL;
    *site = (struct site){.address = address, .kind = kind};
    site_count += site == sites + site_count;
    return site;
}

uint32_t sites_free(void)
{
    uint32_t count = SITES_MAX;
    FOR_SITES (site)
        count--;
    return count;
}

static size_t read_original(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    (void)self;
    size = program_read(buffer, position, size);
    FOR_SITES (site) {
        const struct instruction *old = &site->replaced;
        const uint64_t start = greater(position, old->address);
        const uint64_t end = lesser(position + size, old->address + old->length);
        if (start < end)
            memcpy((uint8_t *)buffer + (start - position), old->bytes + (start - old->address), end - start);
    }
    return size;
}

const struct reader original_code = {read_original, 0};

static bool covers(const struct site *site, uint64_t start, uint64_t end)
{
    const struct instruction *old = &site->replaced;
    const uint64_t size = site->jumps ? greater(old->length, JUMP_SIZE) : old->length;
    return size != 0 && old->address < end && old->address + size > start;
}

bool sites_cover(uint64_t start, uint64_t end)
{
    FOR_SITES (site)
        if (covers(site, start, end))
            return true;
    return false;
}

void site_unpatch(struct site *site)
{
    struct instruction *old = &site->replaced;
    uint8_t traps[INSTRUCTION_MAX];
    memset(traps, TRAP_BYTE, sizeof traps);
    const bool is_call = site->kind == INSTRUCTION_SYSCALL;
    if (!site->jumps || !staging_patch(old->address, is_call ? old->bytes : traps, old->length))
        return;
    site->jumps = false;
    site->hits = 0;
    if (is_call)
        old->length = 0;
}

void sites_unpatch(uint64_t start, uint64_t end)
{
    FOR_SITES (site)
        if (covers(site, start, end) || (site->address >= start && site->address < end))
            site_unpatch(site);
}

void sites_restore(uint64_t start, uint64_t end)
{
    FOR_SITES (site)
        if (covers(site, start, end) && site->replaced.address >= start &&
            site->replaced.address + site->replaced.length <= end) {
            program_store(site->replaced.address, site->replaced.bytes, site->replaced.length);
            site->address = 0;
        }
}

void sites_forget(uint64_t start, uint64_t end)
{
    FOR_SITES (site)
        if (site->address >= start && site->address < end)
            site->address = 0;
}
