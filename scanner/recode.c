/* Moves an awkward displacement or constant into a spare register, and has Zydis encode the result. */
#include "scanner/recode.h"

#include "runtime/string.h"
#include "scanner/banned.h"

#include <Zydis/Encoder.h>
#include <Zydis/Register.h>

enum { THROUGH_POINTER = 1, THROUGH_VALUE = 2, LOAD_TARGET = 4 };

static uint8_t number_of(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? (uint8_t)(whole - ZYDIS_REGISTER_RAX)
                                                                      : NO_REGISTER;
}

static ZydisRegister name_of(uint8_t number, uint32_t bits)
{
    return (bits == 64 ? ZYDIS_REGISTER_RAX : bits == 32 ? ZYDIS_REGISTER_EAX : ZYDIS_REGISTER_AX) + number;
}

static uint32_t bit_of(ZydisRegister name)
{
    const uint8_t number = number_of(name);
    return number != NO_REGISTER ? 1U << number : 0;
}

static uint32_t used_registers(const struct decoded *decoded)
{
    uint32_t used = bit_of(ZYDIS_REGISTER_RSP);
    for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            used |= bit_of(operand->reg.value);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            used |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
    }
    return used;
}

/* The lowest, since an instruction that names %ah cannot name the upper eight. No instruction uses them all.
 */
static uint8_t take_register(uint32_t *used)
{
    const uint8_t number = (uint8_t)__builtin_ctz(~*used);
    *used |= 1U << number;
    return number;
}

static ZydisEncoderOperand *find_operand(ZydisEncoderRequest *request, ZydisOperandType type)
{
    for (size_t i = 0; i < request->operand_count; i++)
        if (request->operands[i].type == type)
            return &request->operands[i];
    return NULL;
}

static bool is_relative(ZydisRegister base)
{
    return base == ZYDIS_REGISTER_RIP || base == ZYDIS_REGISTER_EIP;
}

static bool use_pointer(const struct decoded *decoded, ZydisEncoderRequest *request, struct recoded *recoded)
{
    ZydisEncoderOperand *memory = find_operand(request, ZYDIS_OPERAND_TYPE_MEMORY);
    if (memory == NULL)
        return false;
    recoded->displacement = memory->mem.displacement;
    if (is_relative(memory->mem.base))
        recoded->displacement += decoded->address + decoded->instruction.length;
    recoded->base = number_of(memory->mem.base);
    memory->mem.base = name_of(recoded->pointer, decoded->instruction.address_width);
    memory->mem.displacement = 0;
    return true;
}

static ZydisEncoderOperand register_operand(ZydisRegister name)
{
    return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

static bool use_value(const struct decoded *decoded, ZydisEncoderRequest *request, struct recoded *recoded)
{
    ZydisEncoderOperand *immediate = find_operand(request, ZYDIS_OPERAND_TYPE_IMMEDIATE);
    const uint32_t bits = decoded->instruction.operand_width;
    if (immediate == NULL || bits < 16 || (request->mnemonic == ZYDIS_MNEMONIC_IMUL && bits == 16))
        return false;
    recoded->immediate = immediate->imm.u;
    if (request->mnemonic == ZYDIS_MNEMONIC_IMUL) { /* it has no form with three registers */
        recoded->result = number_of(request->operands[0].reg.value);
        immediate = &request->operands[0];
        request->operand_count = 2;
    }
    *immediate = register_operand(name_of(recoded->value, bits));
    return true;
}

static bool is_clean(const uint8_t *bytes, size_t length)
{
    struct banned_hit hit;
    return !banned_find(bytes, length, 0, false, &hit);
}

static bool attempt(const struct decoded *decoded, uint32_t how, uint32_t used, struct recoded *recoded)
{
    ZydisEncoderRequest request;
    *recoded = (struct recoded){
        .pointer = NO_REGISTER, .base = NO_REGISTER, .value = NO_REGISTER, .result = NO_REGISTER};
    if (!ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
            &decoded->instruction, decoded->operands, decoded->instruction.operand_count_visible, &request)))
        return false;
    if ((how & THROUGH_POINTER) != 0)
        recoded->pointer = take_register(&used);
    if ((how & (THROUGH_VALUE | LOAD_TARGET)) != 0)
        recoded->value = take_register(&used);
    if (((how & THROUGH_POINTER) != 0 && !use_pointer(decoded, &request, recoded)) ||
        ((how & THROUGH_VALUE) != 0 && !use_value(decoded, &request, recoded)))
        return false;
    if ((how & LOAD_TARGET) != 0)
        request = (ZydisEncoderRequest){
            .machine_mode = request.machine_mode,
            .mnemonic = ZYDIS_MNEMONIC_MOV,
            .prefixes = request.prefixes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS),
            .operand_count = 2,
            .operands = {register_operand(name_of(recoded->value, 64)), request.operands[0]},
        };
    const ZydisEncoderOperand *memory = find_operand(&request, ZYDIS_OPERAND_TYPE_MEMORY);
    ZyanUSize length = sizeof recoded->bytes;
    if ((memory != NULL && is_relative(memory->mem.base)) ||
        !ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, recoded->bytes, &length)))
        return false;
    recoded->length = length;
    return is_clean(recoded->bytes, length);
}

/* The choice of registers shows in the bytes, so a second round makes another. */
static bool search(const struct decoded *decoded, uint32_t first, uint32_t last, struct recoded *recoded)
{
    uint32_t used = used_registers(decoded);
    for (uint32_t round = 0; round < 2; round++, take_register(&used))
        for (uint32_t how = first; how <= last; how++)
            if (attempt(decoded, how, used, recoded))
                return true;
    return false;
}

bool recode(const struct decoded *decoded, struct recoded *recoded)
{
    const size_t length = decoded->instruction.length;
    if ((decoded->instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0 ||
        !is_clean(decoded->bytes, length))
        return search(decoded, 0, THROUGH_POINTER | THROUGH_VALUE, recoded);
    *recoded = (struct recoded){.length = length,
                                .pointer = NO_REGISTER,
                                .base = NO_REGISTER,
                                .value = NO_REGISTER,
                                .result = NO_REGISTER};
    memcpy(recoded->bytes, decoded->bytes, length);
    return true;
}

bool recode_target(const struct decoded *decoded, struct recoded *recoded)
{
    return search(decoded, LOAD_TARGET, LOAD_TARGET | THROUGH_POINTER, recoded);
}
