/* Faults that the monitor has caused, and stops that the program must not see where they happened. */
#include "gate/program.h"
#include "monitor/code/code.h"
#include "monitor/code/fixup.h"
#include "monitor/code/function_hooks.h"
#include "monitor/code/rewrite.h"
#include "monitor/code/xol_area.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "monitor/plugins/tsc.h"

#include <sys/mman.h>

enum { TRAP_PROTECTION = 13, TRAP_PAGE = 14 };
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

static bool page_faulted(uint64_t address, uint64_t error)
{
    if (!regions_reach(address, address + 1, REGION_PENDING))
        return false;
    sigstack_unblock();
    lock(&code_lock);
    const uint32_t before = regions_version();
    const enum region_kind kind = error & ERROR_FETCH ? allow_fetch(address) : REGION_PLAIN;
    const bool allowed = kind == REGION_CODE || ((error & ERROR_WRITE) != 0 && allow_write(address));
    const bool served = allowed && (regions_version() != before || is_first_retry(address));
    const bool careful = page_at(address).writes_itself;
    unlock(&code_lock);
    return kind == REGION_XOL ? xol_enter(careful) : served;
}

bool monitor_store_faulted(uint64_t address, uint64_t size)
{
    if (thread_self()->locks != 0 || address + size < address ||
        !regions_reach(address, address + size, REGION_CODE))
        return false;
    bool changed = false;
    lock(&code_lock);
    for (uint64_t page = page_down(address); page < address + size; page += PAGE)
        changed |= page_at(page).kind == REGION_CODE && allow_write(page);
    unlock(&code_lock);
    return changed;
}

bool monitor_faulted(const siginfo_t *info, const struct fault *fault)
{
    if (info->si_signo != SIGSEGV)
        return false;
    if (fault->trap == TRAP_PAGE && info->si_code == SEGV_ACCERR)
        return page_faulted((uint64_t)info->si_addr, fault->error);
    return fault->trap == TRAP_PROTECTION && info->si_code == SI_KERNEL &&
           (rewrite_trapped() || function_hooks_trapped() || tsc_trapped());
}

bool monitor_rewind(uint32_t site, bool stepping)
{
    if (site == NO_SITE && space_overlaps(program_registers()->rip, 1))
        monitor_tampered("it jumped into the monitor");
    return xol_rewind(stepping) && rewrite_rewind(site, stepping);
}
