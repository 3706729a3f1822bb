#include "monitor/code/remedy.h"

#include "gate/program.h"
#include "monitor/code/stub.h"
#include "runtime/string.h"
#include "scanner/fix.h"
#include "sigstack/sigstack.h"

static size_t read_draft(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    const struct draft *draft = (const struct draft *)self->source;
    uint8_t *bytes = buffer;
    size_t done = 0;
    if (position < draft->target) { /* the function starts before the draft */
        done = original_code.read(&original_code, position, bytes, lesser(size, draft->target - position));
        if (position + done < draft->target)
            return done;
    }
    const uint64_t offset = position + done - draft->target;
    const size_t count = offset < draft->size ? lesser(size - done, draft->size - offset) : 0;
    memcpy(bytes + done, draft->bytes + offset, count);
    return done + count;
}

/* No instruction is patched twice, so the search that goes back over a patch comes to an end. */
static bool apply(struct draft *draft, struct fix *fix)
{
    const struct instruction *old = &fix->plan.replaced;
    if (fix->kind == FIX_OUTLINE || old->address < draft->target ||
        sites_cover(old->address, old->address + old->length))
        return false;
    struct site *site = site_add(old->address, old->kind);
    if (site == NULL)
        return false;
    const bool ready = fix->kind != FIX_DETOUR || stub_make(site, &fix->plan);
    if (ready && fix->kind == FIX_DETOUR)
        plan_jump(&fix->plan, site->stub, fix->bytes);
    if (!ready || draft_write(draft, old->address, fix->bytes, old->length) < 0) {
        site->address = 0;
        return false;
    }
    site->replaced = *old;
    return true;
}

void remedy_all(struct draft *draft, const struct function_tables *functions, const struct reader *tables)
{
    const struct reader code = {read_draft, (uint64_t)draft};
    struct borrowed saved;
    struct banned_hit hit;
    vector_borrow(&saved);
    for (size_t from = 0; !draft->all_data && draft_find(draft, from, &hit);) {
        const uint64_t last_page = page_down(hit.opcode + BANNED_SIZE - 1);
        from = hit.opcode + 1;
        if (draft_is_data(draft, page_down(hit.start)) || draft_is_data(draft, last_page))
            continue;
        struct fix fix = {.kind = FIX_OUTLINE};
        const uint64_t function = function_start(functions, tables, draft->target + hit.start);
        if (function != 0) {
            vector_borrow_fs(&saved);
            fix_choose(&code, function, draft->target, &hit, &fix);
        }
        if (apply(draft, &fix)) {
            const uint64_t patched = fix.plan.replaced.address - draft->target;
            from = lesser(hit.opcode, patched - lesser(patched, BANNED_REACH));
        } else {
            draft_keep_as_data(draft, last_page);
        }
    }
    if (draft_meets_banned(draft, true))
        draft_keep_as_data(draft, 0);
    if (draft_meets_banned(draft, false))
        draft_keep_as_data(draft, draft->size - PAGE);
    vector_return(&saved);
}

uint64_t *program_register(uint8_t number)
{
    struct registers *saved = program_registers();
    uint64_t *const places[] = {&saved->rax, &saved->rcx, &saved->rdx, &saved->rbx, &saved->rsp, &saved->rbp,
                                &saved->rsi, &saved->rdi, &saved->r8,  &saved->r9,  &saved->r10, &saved->r11,
                                &saved->r12, &saved->r13, &saved->r14, &saved->r15};
    return number < COUNT_OF(places) ? places[number] : NULL;
}

static uint64_t register_value(uint8_t number)
{
    return program_register(number) != NULL ? *program_register(number) : 0;
}

void remedy_emulate(const struct instruction *instruction)
{
    struct registers *registers = program_registers();
    const struct memory_operand *operand = &instruction->operand;
    if (instruction->kind == INSTRUCTION_XRSTOR &&
        !access_xrstor(register_value(operand->base) + register_value(operand->index) * operand->scale +
                           operand->displacement,
                       vector_features(registers->rdx << 32 | (uint32_t)registers->rax))) {
        sigstack_force(&protection_fault);
        return;
    }
    registers->rip = instruction->address + instruction->length;
}
