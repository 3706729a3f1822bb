/* Tries the fixups from the cheapest on: a trap, another encoding, a detour, and last the whole page out of
 * line. */
#include "scanner/fixup.h"

#include "runtime/string.h"

#define DIRECTION 2 /* the opcode bit that says which of two registers is written */
#define OPCODE_MOV 0x88

/* add, or, adc, sbb, and, sub, xor, cmp and mov between two registers can name them in either order. */
static bool encode_other_way(const struct instruction *instruction, uint8_t bytes[INSTRUCTION_MAX])
{
    const size_t at = (instruction->bytes[0] & 0xf0) == 0x40; /* after a REX prefix */
    const uint8_t opcode = instruction->bytes[at];
    const uint8_t modrm = instruction->bytes[at + 1];
    if (instruction->length != at + 2 || modrm >> 6 != 3 ||
        ((opcode & 0xc4) != 0 && (opcode & 0xfc) != OPCODE_MOV))
        return false;
    const uint8_t rex = instruction->bytes[0];
    bytes[0] = (uint8_t)((rex & 0xfa) | (rex >> 2 & 1) | (rex << 2 & 4));
    bytes[at] = opcode ^ DIRECTION;
    bytes[at + 1] = (uint8_t)(0xc0 | (modrm >> 3 & 7) | (modrm & 7) << 3);
    return true;
}

static bool overlaps(uint64_t address, size_t size, uint64_t start, uint64_t end)
{
    return address < end && start < address + size;
}

/* Whether changing this instruction, which holds part of the sequence from `start` to `end`, breaks it up. */
static bool try_instruction(const struct instruction *instruction, uint64_t start, uint64_t end,
                            struct fixup *fixup)
{
    const uint64_t address = instruction->address;
    const bool whole = start >= address && end <= address + instruction->length;
    const uint8_t field = instruction->rip_offset | instruction->branch_offset;
    const bool in_field = field != 0 && overlaps(address + field, sizeof(int32_t), start, end);
    fixup->plan.replaced = *instruction;
    fixup->kind = FIXUP_ENCODE;
    if (!whole && encode_other_way(instruction, fixup->bytes))
        return true;
    fixup->kind = FIXUP_DETOUR;
    return (in_field || (!whole && instruction->kind == INSTRUCTION_PLAIN)) &&
           patch_detour(instruction, &fixup->plan);
}

void fixup_choose(const struct reader *code, uint64_t function, uint64_t base, const struct banned_hit *hit,
                  struct fixup *fixup)
{
    const uint64_t start = base + hit->start;
    const uint64_t end = base + hit->opcode + BANNED_SIZE;
    struct instruction holder;
    struct instruction before;
    bool decoded = function != 0 && decode_forward(code, function, start, &holder, &before);
    if (decoded && ((hit->kind == BANNED_WRPKRU && holder.kind == INSTRUCTION_WRPKRU) ||
                    (hit->kind == BANNED_XRSTOR && holder.kind == INSTRUCTION_XRSTOR))) {
        fixup->kind = FIXUP_TRAP;
        fixup->plan.replaced = holder;
        memset(fixup->bytes, TRAP_BYTE, sizeof fixup->bytes);
        return;
    }
    for (; decoded && holder.address < end;
         decoded = decode_at(code, holder.address + holder.length, &holder))
        if (try_instruction(&holder, start, end, fixup))
            return;
    fixup->kind = FIXUP_XOL;
}

const char *fixup_name(const struct fixup *fixup)
{
    switch (fixup->kind) {
    case FIXUP_TRAP:
        return fixup->plan.replaced.kind == INSTRUCTION_XRSTOR ? "restore all but PKRU" : "trap";
    case FIXUP_ENCODE:
        return "re-encode";
    case FIXUP_DETOUR:
        return fixup->plan.kind == PATCH_MOVE ? "move the instruction" : "thunk";
    default:
        return "run the page out of line";
    }
}
