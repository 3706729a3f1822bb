/* Turns a page of generated code writable or executable on demand. See fault.h. */
#include "monitor/code/fault.h"

#include "monitor/code/code.h"
#include "monitor/code/xol_area.h"
#include "monitor/core/task.h"
#include "scanner/decode.h"

#include <sys/mman.h>

enum { ERROR_WRITE = 2, ERROR_FETCH = 16 };

/* A page that had to run out of line is tried in place again this often, since generated code changes. */
#define RETRY_EVERY 256

static struct region page_at(uint64_t address)
{
    return region_at(page_down(address), page_down(address) + PAGE);
}

/* Memory that was asked for as writable and executable is one or the other in turn. */
static bool allow_write(uint64_t address)
{
    struct region page = page_at(address);
    if (!page.writable || page.kind != REGION_CODE)
        return page.writable; /* another thread has been quicker */
    /* An instruction that writes to its own page could never finish. */
    const uint64_t writer = program_registers()->rip;
    page.writes_itself = writer < page.end && writer + INSTRUCTION_MAX > page.start;
    if (code_withdraw(&page, PROT_READ | PROT_WRITE, page.writes_itself ? REGION_XOL : REGION_PENDING) < 0)
        code_out_of_memory();
    return true;
}

static enum region_kind allow_fetch(uint64_t address)
{
    static uint32_t entries;
    struct region page = page_at(address);
    if (page.kind == REGION_PENDING ||
        (page.kind == REGION_XOL && page.writable && !page.writes_itself && ++entries % RETRY_EVERY == 0))
        if (code_from_memory(&page) < 0)
            return REGION_XOL; /* which needs no mapping for the page */
    return page_at(address).kind;
}

/* If another thread has been quicker, the instruction need only run again. But the list may be wrong. */
static bool is_first_retry(uint64_t address)
{
    struct task *task = task_self();
    const bool first = task->retried.address != address || task->retried.version != regions_version();
    task->retried.address = address;
    task->retried.version = regions_version();
    return first;
}

bool fault_on_code(uint64_t address, uint64_t error)
{
    lock(&code_lock);
    const uint32_t before = regions_version();
    const enum region_kind kind = error & ERROR_FETCH ? allow_fetch(address) : REGION_PLAIN;
    const bool allowed = kind == REGION_CODE || ((error & ERROR_WRITE) != 0 && allow_write(address));
    const bool served = allowed && (regions_version() != before || is_first_retry(address));
    const bool careful = page_at(address).writes_itself;
    unlock(&code_lock);
    return kind == REGION_XOL ? xol_enter(careful) : served;
}

bool fault_on_store(uint64_t address, uint64_t size)
{
    if (address + size < address || !regions_reach(address, address + size, REGION_CODE))
        return false;
    bool changed = false;
    lock(&code_lock);
    for (uint64_t page = page_down(address); page < address + size; page += PAGE)
        changed |= page_at(page).kind == REGION_CODE && allow_write(page);
    unlock(&code_lock);
    return changed;
}
