/* Makes an out-of-line copy. has_room is checked before each instruction, and bounds every array of struct
 * xol. */
#include "scanner/xol.h"

#include "runtime/page.h"
#include "runtime/string.h"
#include "scanner/banned.h"
#include "scanner/recode.h"

#define TARGET_SLOT XOL_SPILLS /* the literal that holds an indirect branch's target */

/* The most that one instruction can need, with the exit after it. */
#define STEP_CODE 128
#define STEP_MARKS 16
#define STEP_LITERALS 8
#define EXIT_CODE 6

enum opcode { NOP = 0x90, STORE = 0x89, LOAD = 0x8b, LEA = 0x8d, JUMP = 0xe9, GROUP_5 = 0xff };
enum group_5 { JUMP_THROUGH = 4, PUSH = 6 };

/* Every instruction of the copy gets a mark, with the state before it. */
static void emit(struct xol *out, const uint8_t *bytes, size_t size)
{
    out->state.offset = (uint16_t)out->code_size;
    out->marks[out->mark_count++] = out->state;
    out->state.boundary = false;
    memcpy(out->code + out->code_size, bytes, size);
    out->code_size += size;
}

/* For the program's own bytes, which may spell something together with those before them. The copy's own
 * instructions cannot: their first bytes and their small displacements end no banned sequence. */
static void emit_apart(struct xol *out, const uint8_t *bytes, size_t size)
{
    struct banned_hit hit;
    const size_t from = out->code_size - lesser(out->code_size, BANNED_REACH);
    memcpy(out->code + out->code_size, bytes, size);
    if (banned_find(out->code + from, out->code_size - from + size, 0, false, &hit))
        emit(out, (const uint8_t[]){NOP}, 1);
    emit(out, bytes, size);
}

static uint8_t rex(uint8_t reg, uint8_t index, uint8_t base)
{
    return (uint8_t)(0x48 | reg >> 3 << 2 | index >> 3 << 1 | base >> 3);
}

/* An instruction whose memory operand is a literal. */
static void emit_with_literal(struct xol *out, enum opcode opcode, uint8_t reg, size_t literal)
{
    uint8_t bytes[7] = {rex(reg, 0, 0), (uint8_t)opcode, (uint8_t)((reg & 7) << 3 | 5)};
    const size_t skipped = opcode == GROUP_5;
    const int32_t distance = out->literals_distance + (int32_t)(literal * sizeof(uint64_t)) -
                             (int32_t)(out->code_size + sizeof bytes - skipped);
    memcpy(bytes + 3, &distance, sizeof distance);
    emit(out, bytes + skipped, sizeof bytes - skipped);
}

static size_t add_literal(struct xol *out, uint64_t value)
{
    out->literals[out->literal_count] = value;
    return out->literal_count++;
}

static void arrive_at(struct xol *out, uint64_t address)
{
    out->state = (struct xol_mark){address, .spilt = {NO_REGISTER, NO_REGISTER}, .boundary = true};
}

static void emit_exit(struct xol *out, uint64_t address)
{
    emit_with_literal(out, GROUP_5, JUMP_THROUGH, add_literal(out, address));
}

/* `bytes` end in four that are filled in once the target has been copied. */
static void emit_jump(struct xol *out, const uint8_t *bytes, size_t size, uint64_t target)
{
    emit(out, bytes, size);
    out->jumps[out->jump_count].target = target;
    out->jumps[out->jump_count++].end = (uint16_t)out->code_size;
}

static void emit_goto(struct xol *out, uint64_t target)
{
    emit_jump(out, (const uint8_t[]){JUMP, 0, 0, 0, 0}, 5, target);
}

static void spill(struct xol *out, size_t slot, uint8_t reg, uint64_t value)
{
    if (reg == NO_REGISTER)
        return;
    emit_with_literal(out, STORE, reg, slot);
    out->state.spilt[slot] = reg;
    emit_with_literal(out, LOAD, reg, add_literal(out, value));
}

static void unspill(struct xol *out)
{
    for (size_t slot = 0; slot < XOL_SPILLS; slot++) {
        if (out->state.spilt[slot] != NO_REGISTER)
            emit_with_literal(out, LOAD, out->state.spilt[slot], slot);
        out->state.spilt[slot] = NO_REGISTER;
    }
}

/* Nothing before the last instruction here has an effect that running the original again would repeat. */
static void emit_recoded(struct xol *out, const struct recoded *recoded)
{
    spill(out, 0, recoded->pointer, recoded->displacement);
    if (recoded->base != NO_REGISTER)
        emit(out,
             (const uint8_t[]){rex(recoded->pointer, recoded->pointer, recoded->base), LEA,
                               (uint8_t)(0x44 | (recoded->pointer & 7) << 3),
                               (uint8_t)((recoded->pointer & 7) << 3 | (recoded->base & 7)), 0},
             5);
    spill(out, 1, recoded->value, recoded->immediate);
    emit_apart(out, recoded->bytes, recoded->length);
    if (recoded->result != NO_REGISTER)
        emit(out,
             (const uint8_t[]){rex(recoded->value, 0, recoded->result), STORE,
                               (uint8_t)(0xc0 | (recoded->value & 7) << 3 | (recoded->result & 7))},
             3);
}

enum outcome { FAILED, GOES_ON, ENDS };

static void emit_push(struct xol *out, uint64_t address)
{
    emit_with_literal(out, GROUP_5, PUSH, add_literal(out, address));
    out->state.pushed = true;
}

static enum outcome copy_direct_branch(struct xol *out, const struct decoded *decoded, uint64_t next)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const uint64_t target = next + instruction->raw.imm[0].value.u;
    const uint8_t opcode = instruction->opcode;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CALL) {
        emit_push(out, next);
        emit_exit(out, target);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_JMP) {
        emit_goto(out, target);
    } else if ((opcode & 0xf0) == 0x70 || (opcode & 0xf0) == 0x80) {
        emit_jump(out, (const uint8_t[]){0x0f, 0x80 | (opcode & 15), 0, 0, 0, 0}, 6, target);
        return GOES_ON;
    } else if ((opcode & 0xfc) == 0xe0) { /* loop and jrcxz have only a short form, here over the next jump */
        const size_t skipped = instruction->address_width == 64;
        emit(out, (const uint8_t[]){0x67, opcode, 5} + skipped, 3 - skipped);
        arrive_at(out, next);
        emit_goto(out, next);
        arrive_at(out, target);
        emit_goto(out, target);
    } else {
        return FAILED;
    }
    return ENDS;
}

static enum outcome copy_indirect_branch(struct xol *out, const struct decoded *decoded, uint64_t next)
{
    struct recoded load;
    if (decoded->instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || !recode_target(decoded, &load))
        return FAILED;
    emit_recoded(out, &load);
    emit_with_literal(out, STORE, load.value, TARGET_SLOT);
    unspill(out);
    if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_CALL)
        emit_push(out, next);
    emit_with_literal(out, GROUP_5, JUMP_THROUGH, TARGET_SLOT);
    return ENDS;
}

static bool stores_off_stack(const struct decoded *decoded)
{
    for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base != ZYDIS_REGISTER_RSP &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0)
            return true;
    }
    return false;
}

static enum outcome copy_instruction(struct xol *out, const struct decoded *decoded, uint64_t next)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisMnemonic mnemonic = instruction->mnemonic;
    struct recoded recoded;
    if (instruction->raw.imm[0].is_relative)
        return copy_direct_branch(out, decoded, next);
    if (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_JMP)
        return copy_indirect_branch(out, decoded, next);
    /* The kernel would show a syscall's address in %rcx. */
    if (mnemonic == ZYDIS_MNEMONIC_SYSCALL || instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
        !recode(decoded, &recoded))
        return FAILED;
    emit_recoded(out, &recoded);
    out->state.address = next;
    unspill(out);
    if (instruction->meta.category == ZYDIS_CATEGORY_RET)
        return ENDS;
    /* What follows a trap may be data. */
    if (mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_INT3 ||
        (out->stop_at_stores && stores_off_stack(decoded))) {
        arrive_at(out, next);
        emit_exit(out, next);
        return ENDS;
    }
    return GOES_ON;
}

/* Each jump may still need an exit of its own. */
static bool has_room(const struct xol *out)
{
    return out->budget > 0 && out->code_size + out->jump_count * EXIT_CODE + STEP_CODE <= XOL_CODE &&
           out->mark_count + out->jump_count + STEP_MARKS <= XOL_MARKS &&
           out->literal_count + out->jump_count + STEP_LITERALS <= XOL_LITERALS;
}

static uint16_t label_of(const struct xol *out, uint64_t address)
{
    return address - out->source_address < out->source_size ? out->labels[address - out->source_address] : 0;
}

static enum outcome copy_at(struct xol *out, uint64_t *address)
{
    const uint64_t offset = *address - out->source_address;
    const uint16_t label = (uint16_t)(out->code_size + 1);
    ZydisDecoder decoder;
    struct decoded decoded;
    if (offset >= out->source_size || !has_room(out))
        return FAILED;
    decoded.address = *address;
    decoded.bytes = out->source + offset;
    if (!ZYAN_SUCCESS(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, decoded.bytes, out->source_size - offset,
                                             &decoded.instruction, decoded.operands)))
        return FAILED;
    const uint64_t next = *address + decoded.instruction.length;
    const enum outcome outcome = copy_instruction(out, &decoded, next);
    if (outcome != FAILED) {
        out->labels[offset] = label;
        out->low = lesser(out->low, *address);
        out->high = greater(out->high, next);
        out->budget--;
        *address = next;
    }
    return outcome;
}

/* Copies until control cannot fall through, or falls into what has been copied already. */
static void copy_run(struct xol *out, uint64_t address)
{
    for (enum outcome outcome = GOES_ON; outcome == GOES_ON;) {
        arrive_at(out, address);
        if (label_of(out, address) != 0) {
            emit_goto(out, address);
            return;
        }
        outcome = copy_at(out, &address);
        if (outcome == FAILED)
            emit_exit(out, address);
    }
}

bool xol_make(struct xol *out)
{
    out->code_size = out->mark_count = out->jump_count = 0;
    out->literal_count = TARGET_SLOT + 1;
    out->low = out->high = out->entry;
    memset(out->literals, 0, out->literal_count * sizeof *out->literals);
    memset(out->labels, 0, out->source_size * sizeof *out->labels);
    copy_run(out, out->entry);
    for (size_t i = 0; i < out->jump_count; i++) {
        const uint16_t label = label_of(out, out->jumps[i].target);
        const int32_t distance = (label != 0 ? label - 1 : (int32_t)out->code_size) - out->jumps[i].end;
        memcpy(out->code + out->jumps[i].end - sizeof distance, &distance, sizeof distance);
        if (label == 0)
            copy_run(out, out->jumps[i].target);
    }
    return out->high > out->entry;
}
