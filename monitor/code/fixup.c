/* Applies the fixups that scanner/fixup.h chooses, and emulates the instructions that became traps. */
#include "monitor/code/fixup.h"

#include "gate/program.h"
#include "monitor/code/stub.h"
#include "runtime/string.h"
#include "scanner/fixup.h"
#include "sigstack/sigstack.h"

static size_t read_staging(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    const struct staging *staging = (const struct staging *)self->source;
    uint8_t *bytes = buffer;
    size_t done = 0;
    if (position < staging->target) { /* the function starts before the staged code */
        done = original_code.read(&original_code, position, bytes, lesser(size, staging->target - position));
        if (position + done < staging->target)
            return done;
    }
    const uint64_t offset = position + done - staging->target;
    const size_t count = offset < staging->size ? lesser(size - done, staging->size - offset) : 0;
    memcpy(bytes + done, staging->bytes + offset, count);
    return done + count;
}

/* No instruction is patched twice, so the search that goes back over a patch comes to an end. */
static bool apply(struct staging *staging, struct fixup *fixup)
{
    const struct instruction *old = &fixup->plan.replaced;
    if (fixup->kind == FIXUP_XOL || old->address < staging->target ||
        sites_cover(old->address, old->address + old->length))
        return false;
    struct site *site = site_add(old->address, old->kind);
    if (site == NULL)
        return false;
    const bool ready = fixup->kind != FIXUP_DETOUR || stub_make(site, &fixup->plan);
    if (ready && fixup->kind == FIXUP_DETOUR)
        patch_jump(&fixup->plan, site->stub, fixup->bytes);
    if (!ready || staging_write(staging, old->address, fixup->bytes, old->length) < 0) {
        site->address = 0;
        return false;
    }
    site->replaced = *old;
    return true;
}

void fixup_apply_all(struct staging *staging, const struct function_tables *functions,
                     const struct reader *tables)
{
    const struct reader code = {read_staging, (uint64_t)staging};
    struct borrowed saved;
    struct banned_hit hit;
    vector_borrow(&saved);
    for (size_t from = 0; !staging->all_data && staging_find(staging, from, &hit);) {
        const uint64_t last_page = page_down(hit.opcode + BANNED_SIZE - 1);
        from = hit.opcode + 1;
        if (staging_is_data(staging, page_down(hit.start)) || staging_is_data(staging, last_page))
            continue;
        struct fixup fixup = {.kind = FIXUP_XOL};
        const uint64_t function = function_start(functions, tables, staging->target + hit.start);
        if (function != 0) {
            vector_borrow_fs(&saved);
            fixup_choose(&code, function, staging->target, &hit, &fixup);
        }
        if (apply(staging, &fixup)) {
            const uint64_t patched = fixup.plan.replaced.address - staging->target;
            from = lesser(hit.opcode, patched - lesser(patched, BANNED_REACH));
        } else {
            staging_keep_as_data(staging, last_page);
        }
    }
    if (staging_meets_banned(staging, true))
        staging_keep_as_data(staging, 0);
    if (staging_meets_banned(staging, false))
        staging_keep_as_data(staging, staging->size - PAGE);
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

void fixup_emulate(const struct instruction *instruction)
{
    struct registers *registers = program_registers();
    const struct memory_operand *operand = &instruction->operand;
    if (instruction->kind == INSTRUCTION_XRSTOR &&
        !program_xrstor(register_value(operand->base) + register_value(operand->index) * operand->scale +
                            operand->displacement,
                        vector_features(registers->rdx << 32 | (uint32_t)registers->rax))) {
        sigstack_force(&protection_fault);
        return;
    }
    registers->rip = instruction->address + instruction->length;
}
