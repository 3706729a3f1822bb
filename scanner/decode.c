/* Wraps Zydis, and sorts instructions by whether they can be moved. */
#include "scanner/decode.h"

#include "runtime/string.h"
#include "scanner/cursor.h"

#include <Zydis/Decoder.h>

#define OPCODE_MOV_TO_SEGMENT 0x8e
#define OPCODE_POP_FS 0xa1
#define OPCODE_POP_GS 0xa9
#define RM_NO_BASE 5 /* with mod 0: rip-relative in a ModRM byte, no base in a SIB byte */
#define SIB_NO_INDEX 4

static bool is_rip_relative(const ZydisDecodedInstruction *decoded)
{
    return decoded->raw.disp.size != 0 && decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == RM_NO_BASE;
}

static bool category_must_stay(ZydisInstructionCategory category)
{
    switch (category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_UINTR:
    case ZYDIS_CATEGORY_CET: /* endbr64 marks its own address */
    case ZYDIS_CATEGORY_SEGOP:
    case ZYDIS_CATEGORY_RDWRFSGS:
    case ZYDIS_CATEGORY_X87_ALU: /* the FPU records the address of its last instruction */
    case ZYDIS_CATEGORY_FCMOV:
        return true;
    default:
        return false;
    }
}

static bool mnemonic_must_stay(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_CLI:
    case ZYDIS_MNEMONIC_STI:
    case ZYDIS_MNEMONIC_POPF: /* a trap flag that it sets takes effect one instruction later */
    case ZYDIS_MNEMONIC_POPFQ:
        return true;
    case ZYDIS_MNEMONIC_MOV: /* a load of %ss holds traps back over the next instruction */
        return decoded->opcode == OPCODE_MOV_TO_SEGMENT;
    case ZYDIS_MNEMONIC_POP:
        return decoded->opcode == OPCODE_POP_FS || decoded->opcode == OPCODE_POP_GS;
    default:
        return false;
    }
}

static enum instruction_kind classify(const ZydisDecodedInstruction *decoded)
{
    const bool wide = decoded->address_width == 64;

    if (decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
        return INSTRUCTION_SYSCALL;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_WRPKRU)
        return INSTRUCTION_WRPKRU;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_XRSTOR || decoded->mnemonic == ZYDIS_MNEMONIC_XRSTOR64)
        return wide && !(decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT) ? INSTRUCTION_XRSTOR
                                                                         : INSTRUCTION_OTHER;
    if (category_must_stay(decoded->meta.category) || mnemonic_must_stay(decoded) ||
        (decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) || decoded->raw.imm[0].is_relative ||
        (is_rip_relative(decoded) && !wide))
        return INSTRUCTION_OTHER;
    return INSTRUCTION_PLAIN;
}

/* Holds for the legacy encoding only, which is all that XRSTOR has. */
static struct memory_operand operand_of(const ZydisDecodedInstruction *decoded, uint64_t address)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    struct memory_operand operand = {NO_REGISTER, NO_REGISTER, 1, raw->disp.value};
    uint8_t base = raw->modrm.rm;

    if (is_rip_relative(decoded))
        operand.displacement = (int64_t)(address + decoded->length + (uint64_t)raw->disp.value);
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_SIB) {
        const uint8_t index = (uint8_t)(raw->rex.X << 3 | raw->sib.index);
        if (index != SIB_NO_INDEX) {
            operand.index = index;
            operand.scale = (uint8_t)(1 << raw->sib.scale);
        }
        base = raw->sib.base;
    }
    if (raw->modrm.mod != 0 || base != RM_NO_BASE)
        operand.base = (uint8_t)(raw->rex.B << 3 | base);
    return operand;
}

static bool decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;

    if (!ZYAN_SUCCESS(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, &decoded)))
        return false;
    /* Zydis also knows the Xeon Phi's encodings, which mean nothing to a processor that can run this. */
    if (decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX)
        return false;

    *instruction = (struct instruction){
        .address = address,
        .kind = classify(&decoded),
        .length = decoded.length,
        .rip_offset = is_rip_relative(&decoded) ? decoded.raw.disp.offset : 0,
        .branch_offset =
            decoded.raw.imm[0].is_relative && decoded.raw.imm[0].size == 32 ? decoded.raw.imm[0].offset : 0,
        .operand = {NO_REGISTER, NO_REGISTER, 1, 0},
    };
    memcpy(instruction->bytes, bytes, decoded.length);
    if (instruction->kind == INSTRUCTION_XRSTOR)
        instruction->operand = operand_of(&decoded, address);
    return true;
}

bool decode_at(const struct reader *memory, uint64_t address, struct instruction *instruction)
{
    uint8_t bytes[INSTRUCTION_MAX];
    const size_t size = memory->read(memory, address, bytes, sizeof(bytes));
    return decode(bytes, size, address, instruction);
}

bool decode_forward(const struct reader *memory, uint64_t start, uint64_t address, struct instruction *holder,
                    struct instruction *before)
{
    if (address < start || address - start > DECODE_SPAN_MAX)
        return false;

    struct cursor cursor;
    cursor_init(&cursor, memory, start);
    *before = (struct instruction){.kind = INSTRUCTION_OTHER};
    for (;;) {
        const uint8_t *bytes = NULL;
        const size_t size = cursor_peek(&cursor, INSTRUCTION_MAX, &bytes);
        if (!decode(bytes, size, cursor.position, holder))
            return false;
        if (address - cursor.position < holder->length)
            return true;
        *before = *holder;
        cursor.position += holder->length;
    }
}
