#include "cli/launch/vectors.h"

#include <Zydis/Decoder.h>

static bool is_vector_register(ZydisRegister name)
{
    return (name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_TMM7) ||
           (name >= ZYDIS_REGISTER_K0 && name <= ZYDIS_REGISTER_K7) || name == ZYDIS_REGISTER_MXCSR;
}

/* True if the instruction in these bytes touches vector, mask or x87 state. Sets `length` if it is valid. */
static bool uses_vectors(const uint8_t *bytes, size_t size, size_t *length)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    if (!ZYAN_SUCCESS(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
        return false;
    *length = decoded.length;
    for (size_t i = 0; i < decoded.operand_count; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER && is_vector_register(operands[i].reg.value))
            return true;
    return (decoded.attributes & (ZYDIS_ATTRIB_FPU_STATE_CW | ZYDIS_ATTRIB_XMM_STATE_CW)) != 0;
}

uint64_t vectors_first_use(const struct module *module)
{
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        const uint8_t *code = module->file + segment->p_offset;
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0)
            continue;
        for (uint64_t at = 0; at < segment->p_filesz;) {
            size_t length = 1;
            /* Zeros fill the gaps between sections, and no compiler starts an instruction with two. */
            const bool is_gap = code[at] == 0 && (at + 1 == segment->p_filesz || code[at + 1] == 0);
            if (is_gap)
                while (at + length < segment->p_filesz && code[at + length] == 0)
                    length++;
            else if (uses_vectors(code + at, segment->p_filesz - at, &length))
                return segment->p_vaddr + at;
            at += length;
        }
    }
    return 0;
}
