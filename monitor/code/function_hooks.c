/* Finds the hooked functions in the symbol tables of a file, and puts a trap at the entry of each. */
#include "monitor/code/function_hooks.h"

#include "abi/hooks.h"
#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/code/readers.h"
#include "monitor/code/rewrite.h"
#include "monitor/code/staging.h"
#include "monitor/code/stub.h"
#include "monitor/reports/report.h"
#include "runtime/string.h"
#include "scanner/symbol.h"

#define REACH (UINT64_C(1) << 30) /* of a stub, which leaves room for a displacement in the instruction */

struct mapping {
    uint64_t start, end;
    uint64_t bias; /* what is added to the addresses in the file */
};

/* The function's first instruction moves to a stub, and traps take its place. */
static bool trap_entry(struct site *site)
{
    struct patch_plan plan = {.stub_low = site->address - lesser(site->address, REACH),
                              .stub_high = site->address + REACH};
    const struct instruction *first = &plan.replaced;
    uint8_t traps[INSTRUCTION_MAX];
    memset(traps, TRAP_BYTE, sizeof traps);
    if (!decode_at(&original_code, site->address, &plan.replaced))
        return false;
    plan.kind = first->bytes[0] == OPCODE_JMP ? PATCH_THUNK : PATCH_MOVE;
    if ((first->kind != INSTRUCTION_PLAIN && plan.kind != PATCH_THUNK) ||
        sites_cover(site->address, site->address + first->length) || !stub_make(site, &plan) ||
        !staging_patch(site->address, traps, first->length))
        return false;
    site->replaced = *first;
    return true;
}

static bool hook_function(uint64_t address, uint64_t functions)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    uint8_t head[sizeof endbr64];
    if (program_load(head, address, sizeof head) && memcmp(head, endbr64, sizeof head) == 0)
        address += sizeof head;
    struct site *site = site_find(address);
    if (site != NULL && site->functions == 0)
        return false;
    if (site == NULL) {
        site =
            region_at(address, address + 1).kind == REGION_CODE ? site_add(address, INSTRUCTION_PLAIN) : NULL;
        if (site == NULL)
            return false;
        if (!trap_entry(site)) {
            site->address = 0;
            return false;
        }
    }
    site->functions |= functions;
    return true;
}

static void consider_symbol(const void *data, const char *name, const Elf64_Sym *symbol)
{
    const struct mapping *mapping = data;
    const uint64_t address = mapping->bias + symbol->st_value;
    uint64_t functions = 0;
    for (uint32_t i = 0; i < settings.hooks->function_count; i++)
        functions |= (uint64_t)(strcmp(settings.hooks->functions[i].name, name) == 0) << i;
    if (functions == 0 || address < mapping->start || address >= mapping->end)
        return;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        report_line("cannot hook %s: it is an indirect function", name);
    else if (!hook_function(address, functions))
        report_line("cannot hook %s: its first instruction cannot be moved", name);
}

void function_hooks_place(uint64_t address, uint64_t size, int32_t fd, uint64_t offset)
{
    if (settings.hooks == NULL || (settings.hooks->function_count == 0 && !settings.hooks->eager))
        return;
    const struct reader file = file_reader(fd);
    struct elf_file elf;
    uint64_t linked = 0;
    if (!elf_parse(&file, &elf) || !elf_code_address(&elf, offset, &linked))
        return;
    const struct mapping mapping = {address, address + size, address - linked};
    struct borrowed saved;
    vector_borrow(&saved);
    vector_borrow_fs(&saved);
    if (settings.hooks->function_count != 0)
        symbols_visit(&elf, consider_symbol, &mapping);
    if (settings.hooks->eager)
        rewrite_eagerly(&elf, mapping.bias, mapping.start, mapping.end);
    vector_return(&saved);
}

uint64_t function_hooks_at(uint64_t address, uint64_t *stub)
{
    if (settings.hooks == NULL || settings.hooks->function_count == 0)
        return 0;
    lock(&code_lock);
    const struct site *site = site_find(address);
    const uint64_t functions = site != NULL ? site->functions : 0;
    *stub = site != NULL ? site->stub : 0;
    unlock(&code_lock);
    return functions;
}
