/* Counts the traps at each site, patches the hot ones, and winds a thread out of a stub for a signal. */
#include "monitor/code/rewrite.h"

#include "gate/program.h"
#include "monitor/code/fixup.h"
#include "monitor/code/readers.h"
#include "monitor/code/stub.h"
#include "monitor/core/call.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "monitor/reports/report.h"
#include "scanner/numbered.h"

#define HOT 8           /* a site is patched at this many traps */
#define LOADER_GRACE 24 /* a patch costs about as much as this many traps */

static uint64_t loader_start, loader_end; /* set once, before the program starts */

void rewrite_defer(uint64_t start, uint64_t end)
{
    loader_start = start;
    loader_end = end;
}

static size_t make_plans(const struct site *site, struct patch_plan plans[2])
{
    const struct region region = region_at(site->address, site->address + 1);
    if (region.kind != REGION_CODE)
        return 0;
    struct borrowed saved;
    vector_borrow(&saved);
    vector_borrow_fs(&saved);
    size_t count =
        site->kind == INSTRUCTION_XRSTOR
            ? patch_xrstor(&original_code, &site->replaced, plans)
            : patch_syscall(&original_code, function_start(&region.functions, &program_reader, site->address),
                            site->address, plans);
    if (count == 0 && site->kind == INSTRUCTION_SYSCALL &&
        function_starts_signal_frame(&region.functions, &program_reader, site->address - SIGRETURN_LEAD))
        count = patch_signal_return(&original_code, site->address, plans);
    vector_return(&saved);
    return count;
}

static bool apply(struct site *site, const struct patch_plan *plan)
{
    const struct instruction *old = &plan->replaced;
    const uint64_t others_from = site->kind == INSTRUCTION_XRSTOR ? old->address + old->length : old->address;
    const uint64_t end = old->address + greater(old->length, JUMP_SIZE);
    if ((others_from < end && sites_cover(others_from, end)) || region_at(end - 1, end).kind != REGION_CODE ||
        !stub_make(site, plan))
        return false;
    uint8_t jump[INSTRUCTION_MAX];
    patch_jump(plan, site->stub, jump);
    site->replaced = *old; /* before any thread can take the jump */
    site->jumps = staging_patch(old->address, jump, old->length);
    if (!site->jumps && site->kind == INSTRUCTION_SYSCALL)
        site->replaced.length = 0;
    return site->jumps;
}

static void count(struct site *site)
{
    site->traps++;
    if (site->kind == INSTRUCTION_SYSCALL && site->address >= loader_start && site->address < loader_end &&
        site->traps <= LOADER_GRACE)
        return;
    if (!settings.rewrite || site->hits == HOT || ++site->hits < HOT)
        return;
    struct patch_plan plans[2];
    sigstack_unblock(); /* rt_sigreturn may come with all signals blocked, and reading the code may fault */
    const size_t made = make_plans(site, plans);
    for (size_t i = 0; i < made && !apply(site, &plans[i]); i++)
        continue;
}

/* Half of the table is kept for banned instructions, which cannot do without an entry. */
static struct site *call_site(uint64_t address)
{
    struct site *site = site_find(address);
    if (site == NULL && (site_count < SITES_MAX / 2 || sites_free() > SITES_MAX / 2))
        site = site_add(address, INSTRUCTION_SYSCALL);
    return site != NULL && site->kind == INSTRUCTION_SYSCALL ? site : NULL;
}

/* A site whose call is free is better left alone, and so is one whose number is not known. */
void rewrite_eagerly(const struct elf_file *elf, uint64_t bias, uint64_t start, uint64_t end)
{
    struct function_tables functions;
    struct elf_memory loaded;
    function_tables_find(elf, bias, &functions);
    elf_memory_init(&loaded, elf, bias);
    for (uint64_t at = start; (at = numbered_next(&program_reader, at, end)) != 0; at++) {
        const uint64_t function = function_start(&functions, &loaded.reader, at);
        uint32_t number = 0;
        if (function == 0 || !numbered_call(&original_code, function, at, &number) ||
            number >= SYSCALL_LIMIT || !settings.gated[number] || number == SYS_rt_sigreturn)
            continue;
        struct site *site = region_at(at, at + 1).kind == REGION_CODE ? call_site(at) : NULL;
        struct patch_plan plans[2];
        const size_t made = site != NULL ? patch_syscall(&original_code, function, at, plans) : 0;
        for (size_t i = 0; i < made && !site->jumps; i++)
            if (apply(site, &plans[i]))
                site->hits = HOT;
    }
}

void rewrite_count(uint64_t address)
{
    if (!settings.rewrite && !settings.site_counts)
        return;
    lock(&code_lock);
    struct site *site = call_site(address);
    if (site != NULL)
        count(site);
    unlock(&code_lock);
}

void rewrite_report(void)
{
    if (!settings.site_counts)
        return;
    lock(&code_lock);
    FOR_SITES (site) {
        if (site->traps != 0)
            report_line("site 0x%lx (pid %d): %lu slow, %s", site->address, task_self()->pid, site->traps,
                        site->jumps ? "rewritten" : "not rewritten");
        site->traps = 0;
    }
    unlock(&code_lock);
}

/* Undoes the head of an XRSTOR stub. */
static void unspill(bool registers_changed)
{
    struct registers *registers = program_registers();
    uint64_t spilt[3];
    if (registers_changed && program_load(spilt, registers->rsp, sizeof spilt)) {
        registers->rax = spilt[0];
        registers->rcx = spilt[1];
        registers->r11 = spilt[2];
    }
    registers->rsp += STUB_SPILL;
}

/* This needs no lock: an entry changes under a thread only if the program unmaps code that it is running. */
static struct site *site_of(uint32_t index)
{
    if (index >= site_count || sites[index].address == 0 ||
        (sites[index].kind != INSTRUCTION_SYSCALL && sites[index].kind != INSTRUCTION_XRSTOR))
        monitor_tampered("it entered the gate without a stub");
    return &sites[index];
}

bool rewrite_entered(uint32_t index)
{
    const struct site *site = site_of(index);
    const bool is_call = site->kind == INSTRUCTION_SYSCALL;
    program_registers()->rip = site->address + (is_call ? SYSCALL_SIZE : 0);
    if (!is_call) {
        unspill(true);
        fixup_emulate(&site->replaced);
    }
    return is_call;
}

bool rewrite_trapped(void)
{
    lock(&code_lock);
    struct site *site = site_find(program_registers()->rip);
    const bool ours = site != NULL && (site->kind == INSTRUCTION_WRPKRU || site->kind == INSTRUCTION_XRSTOR);
    const struct instruction banned = ours ? site->replaced : (struct instruction){0};
    if (ours && site->kind == INSTRUCTION_XRSTOR)
        count(site);
    unlock(&code_lock);
    if (ours)
        fixup_emulate(&banned);
    return ours;
}

/* Returns false for a single step into the stub, so that the program's next stop is after the stub. */
static bool rewind_detour(const struct site *site, uint64_t offset, bool stepping)
{
    struct registers *registers = program_registers();
    if (stepping && offset == 0)
        return false;
    if (site->plan == PATCH_THUNK)
        registers->rip = branch_target(&site->replaced);
    else
        registers->rip = site->address + (offset == 0 ? 0 : site->replaced.length);
    registers->rsp += site->plan == PATCH_CALL ? sizeof(uint64_t) : 0;
    return true;
}

/* Nothing in a stub has an effect that the program can see, apart from the instruction that was moved there.
 */
static bool rewind_stub(struct site *site, uint64_t offset, bool stepping)
{
    struct registers *registers = program_registers();
    if (site->plan >= PATCH_MOVE)
        return rewind_detour(site, offset, stepping);
    if (offset > 0 && site->kind == INSTRUCTION_XRSTOR)
        unspill(offset > site->stub_head);
    registers->rip = offset == 0 ? site->replaced.address : site->address;
    if (!stepping)
        return true;
    /* A program that steps through itself would be wound back for ever. */
    site_unpatch(site);
    site->hits = HOT;
    return offset > 0 || site->jumps;
}

bool rewrite_rewind(uint32_t index, bool stepping)
{
    const uint64_t address = program_registers()->rip;
    if (index == NO_SITE && !stub_page_holds(address))
        return true;
    bool visible = true;
    lock(&code_lock);
    if (index != NO_SITE)
        visible = rewind_stub(site_of(index), STUB_MAX, stepping);
    else
        FOR_SITES (site)
            if (site->stub != 0 && address - site->stub < site->stub_size)
                visible = rewind_stub(site, address - site->stub, stepping);
    unlock(&code_lock);
    return visible;
}
