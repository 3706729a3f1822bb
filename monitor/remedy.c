#include "monitor/remedy.h"

#include "gate/program.h"
#include "runtime/string.h"
#include "sigstack/sigstack.h"

static size_t read_draft(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    const struct draft *draft = (const struct draft *)self->source;
    const uint64_t offset = position - draft->target;
    if (offset >= draft->size)
        return original_code.read(&original_code, position, buffer, size);
    size = lesser(size, draft->size - offset);
    memcpy(buffer, draft->bytes + offset, size);
    return size;
}

static bool is_intended(const struct instruction *holder, enum banned_kind kind)
{
    return (kind == BANNED_WRPKRU && holder->kind == INSTRUCTION_WRPKRU) ||
           (kind == BANNED_XRSTOR && holder->kind == INSTRUCTION_XRSTOR);
}

static bool remedy_inside(struct draft *draft, const struct function_tables *functions,
                          const struct reader *tables, struct remedies *remedies)
{
    const struct reader code = {read_draft, (uint64_t)draft};
    const uint32_t room = (uint32_t)lesser(REMEDIES_MAX, sites_free());
    uint8_t traps[INSTRUCTION_MAX];
    memset(traps, TRAP_BYTE, sizeof traps);
    struct banned_hit hit;
    /* A trap byte is part of no banned sequence, so the search can go on from the hit. */
    for (size_t from = 0; draft_find(draft, from, &hit); from = hit.opcode) {
        const uint64_t address = draft->target + hit.opcode;
        const uint64_t start = function_start(functions, tables, address);
        struct instruction holder;
        struct instruction before;
        if (start == 0 || !decode_forward(&code, start, address, &holder, &before) ||
            !is_intended(&holder, hit.kind)) {
            remedies->refused = draft->target + hit.start;
            remedies->refused_name = banned_name(hit.kind);
            return false;
        }
        if (remedies->count == room || draft_write(draft, holder.address, traps, holder.length) < 0)
            return false;
        remedies->trapped[remedies->count++] = holder;
    }
    remedies->refused = draft_find_across(draft, &hit);
    remedies->refused_name = remedies->refused != 0 ? banned_name(hit.kind) : NULL;
    return remedies->refused == 0;
}

bool remedy_all(struct draft *draft, const struct function_tables *functions, const struct reader *tables,
                struct remedies *remedies)
{
    struct borrowed saved;
    remedies->count = 0;
    remedies->refused = 0;
    vector_borrow(&saved);
    const bool clean = remedy_inside(draft, functions, tables, remedies);
    vector_return(&saved);
    return clean;
}

void remedy_record(const struct remedies *remedies, uint64_t start, uint64_t end)
{
    sites_forget(start, end);
    for (const struct instruction *old = remedies->trapped; old < remedies->trapped + remedies->count; old++)
        site_add(old->address, old->kind)->replaced = *old;
}

static uint64_t register_value(uint8_t number)
{
    const struct registers *saved = program_registers();
    const uint64_t values[] = {saved->rax, saved->rcx, saved->rdx, saved->rbx, saved->rsp, saved->rbp,
                               saved->rsi, saved->rdi, saved->r8,  saved->r9,  saved->r10, saved->r11,
                               saved->r12, saved->r13, saved->r14, saved->r15};
    return number < COUNT_OF(values) ? values[number] : 0;
}

void remedy_emulate(const struct instruction *instruction)
{
    struct registers *registers = program_registers();
    const struct memory_operand *operand = &instruction->operand;
    if (instruction->kind == INSTRUCTION_XRSTOR &&
        !access_xrstor(register_value(operand->base) + register_value(operand->index) * operand->scale +
                           operand->displacement,
                       vector_features(registers->rdx << 32 | (uint32_t)registers->rax))) {
        sigstack_force_segv();
        return;
    }
    registers->rip = instruction->address + instruction->length;
}
