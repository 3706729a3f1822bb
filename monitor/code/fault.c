/* Turns a page of generated code writable or executable on demand. See fault.h. */
#include "monitor/code/fault.h"

#include "monitor/code/code.h"
#include "monitor/code/shared.h"
#include "monitor/code/xol_area.h"
#include "monitor/core/task.h"
#include "runtime/string.h"
#include "scanner/decode.h"

#include <sys/mman.h>

enum { ERROR_WRITE = 2, ERROR_FETCH = 16 };

/* A page that had to run out of line is tried in place again this often, since generated code changes. */
#define RETRY_EVERY 256

/* Each region of generated code takes one of the kernel's 65,530 mappings. Once there are this many, a fault
 * turns its region up to one end, or to that of a block, so that it makes no more. */
#define CROWDED 8192
#define BLOCK (128 * PAGE)

static struct region page_at(uint64_t address)
{
    return region_at(page_down(address), page_down(address) + PAGE);
}

/* Code tends to be written upwards, so a write takes what lies above its page, and a fetch what lies below.
 */
static struct region part_to_turn(uint64_t address, bool write)
{
    const uint64_t page = page_down(address);
    const uint64_t block = address / BLOCK * BLOCK;
    const bool crowded = regions_generated() >= CROWDED;
    uint64_t end = crowded && write ? block + BLOCK : page + PAGE;
    /* Where read-only code runs in sequence, read ahead by as much as has run. */
    const struct region below = region_around(page - 1, 0, page);
    if (!write && below.kind == REGION_CODE && !below.from_file && !page_at(page).writable)
        end = lesser(page + (page - below.start), block + BLOCK);
    return region_around(address, crowded && !write ? block : page, end);
}

/* An instruction that writes to its own page could never finish in place. */
static bool holds_writer(const struct region *region)
{
    const uint64_t writer = program_registers()->rip;
    return writer < region->end && writer + INSTRUCTION_MAX > region->start;
}

/* Memory that was asked for as writable and executable is one or the other in turn. */
static void allow_write(uint64_t address)
{
    struct region part = part_to_turn(address, true);
    if (!part.writable || (part.kind != REGION_CODE && !part.write_protected))
        return;
    if (part.object != 0 || holds_writer(&part))
        part = page_at(address);
    const bool runs = part.kind == REGION_CODE;
    part.writes_itself |= runs && holds_writer(&part);
    part.write_protected = false;
    if (part.object != 0)
        shared_announce(&part);
    if (code_withdraw(&part, PROT_READ | PROT_WRITE,
                      !runs                ? part.kind
                      : part.writes_itself ? REGION_XOL
                                           : REGION_PENDING) < 0)
        code_out_of_memory();
}

/* Returns true if the page is to run out of line, which needs no mapping for it. */
static bool allow_fetch(uint64_t address)
{
    static uint32_t entries;
    const struct region page = page_at(address);
    const bool may_change = page.writable || page.object != 0;
    if (page.kind != REGION_PENDING &&
        (page.kind != REGION_XOL || !may_change || page.writes_itself || ++entries % RETRY_EVERY != 0))
        return page.kind == REGION_XOL;
    if (page.object != 0)
        return !shared_copy(&page);
    const struct region part = page.kind == REGION_PENDING ? part_to_turn(address, false) : page;
    /* A larger part may reach beyond the end of a file. */
    const bool made =
        code_from_memory(&part) == 0 || (part.end - part.start > PAGE && code_from_memory(&page) == 0);
    return !made || page_at(address).kind == REGION_XOL;
}

/* The fault may stem from a protection that this or another thread has changed since, perhaps to one that is
 * no longer listed. A fault that is the program's own comes again, and then finds no change. */
static bool has_changed(uint64_t start, uint64_t end)
{
    const uint32_t seen = task_self()->regions_seen;
    task_self()->regions_seen = regions_version();
    return regions_changed(seen, start, end);
}

bool fault_may_be_ours(uint64_t address, uint64_t size)
{
    return address + size > address && (regions_reach(address, address + size, REGION_SHARED) ||
                                        task_self()->regions_seen != regions_version());
}

bool fault_on_code(uint64_t address, uint64_t error)
{
    lock(&code_lock);
    const bool out_of_line = (error & ERROR_FETCH) != 0 && allow_fetch(address);
    if ((error & ERROR_WRITE) != 0)
        allow_write(address);
    const bool changed = has_changed(address, address + 1);
    const bool careful = out_of_line && (page_at(address).writes_itself || page_at(address).object != 0);
    unlock(&code_lock);
    return out_of_line ? xol_enter(careful) : changed;
}

bool fault_on_store(uint64_t address, uint64_t size)
{
    if (!fault_may_be_ours(address, size))
        return false;
    /* The store that is to be tried again waits in the outbox, and taking a fixup out is a store too. */
    uint8_t waiting[sizeof thread_self()->visible.outbox];
    memcpy(waiting, outbox(), sizeof waiting);
    lock(&code_lock);
    for (uint64_t page = page_down(address); page < address + size; page += PAGE)
        allow_write(page);
    memcpy(outbox(), waiting, sizeof waiting);
    const bool changed = has_changed(address, address + size);
    unlock(&code_lock);
    return changed;
}
