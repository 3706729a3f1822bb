/* What must hold for any input, shared by the scanner's property tests and fuzz targets. The checks abort,
 * which both cmocka and libFuzzer report as a failure. */
#ifndef LZBOX_TESTS_SCANNER_CHECKS_H
#define LZBOX_TESTS_SCANNER_CHECKS_H

#include "scanner/function.h"
#include "scanner/patch.h"
#include "tests/support/scanner_input.h"

#include <Zydis/Zydis.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require(condition, __FILE__, __LINE__, #condition)

static inline void require(bool holds, const char *file, int line, const char *text)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\n", file, line, text);
        abort();
    }
}

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static inline bool zydis_decode(const uint8_t *bytes, size_t size, struct decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->instruction, decoded->operands));
}

/* The text of an instruction, with its rip-relative operand or branch target as an absolute address. */
struct text {
    char string[256];
};

static inline struct text zydis_text(const uint8_t *bytes, size_t size, uint64_t address)
{
    struct decoded decoded;
    struct text text;
    ZydisFormatter formatter;

    REQUIRE(zydis_decode(bytes, size, &decoded));
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    REQUIRE(ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded.instruction, decoded.operands,
                                                         decoded.instruction.operand_count_visible,
                                                         text.string, sizeof(text.string), address, NULL)));
    return text;
}

static inline void check_jump(const struct reader *memory, const struct patch_plan *plan, uint64_t stub)
{
    const struct instruction *replaced = &plan->replaced;
    uint8_t original[INSTRUCTION_MAX] = {0};
    uint8_t patched[INSTRUCTION_MAX];
    struct decoded jump;
    uint64_t target = 0;

    const size_t size = memory->read(memory, replaced->address, original, sizeof(original));
    REQUIRE(size >= replaced->length && memcmp(original, replaced->bytes, replaced->length) == 0);
    memcpy(patched, original, sizeof(patched));
    patch_jump(plan, stub, patched);
    REQUIRE(memcmp(patched + replaced->length, original + replaced->length,
                   INSTRUCTION_MAX - replaced->length) == 0);

    REQUIRE(zydis_decode(patched, size, &jump) && jump.instruction.mnemonic == ZYDIS_MNEMONIC_JMP);
    REQUIRE(
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&jump.instruction, jump.operands, replaced->address, &target)));
    REQUIRE(target == stub);
}

static inline void check_moved(const struct instruction *replaced, const uint8_t *copy, uint64_t stub)
{
    struct decoded decoded;

    REQUIRE(replaced->kind == INSTRUCTION_PLAIN);
    REQUIRE(zydis_decode(copy, replaced->length, &decoded));
    REQUIRE(strcmp(zydis_text(replaced->bytes, replaced->length, replaced->address).string,
                   zydis_text(copy, replaced->length, stub).string) == 0);
    for (size_t i = 0; i < decoded.instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded.operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            REQUIRE(ZydisRegisterGetClass(operand->reg.value) != ZYDIS_REGCLASS_IP);
    }
}

/* Tries the two ends of the plan's range, and its middle. */
static inline void check_plan(const struct reader *memory, const struct patch_plan *plan)
{
    const uint64_t stubs[] = {plan->stub_low, plan->stub_low / 2 + (plan->stub_high + 1) / 2,
                              plan->stub_high};

    REQUIRE(plan->stub_low >= 0x10000 && plan->stub_low <= plan->stub_high &&
            plan->stub_high < ELF_ADDRESS_END);
    for (size_t i = 0; i < COUNT_OF(stubs); i++) {
        uint8_t code[STUB_MAX];
        uint8_t head = 0;
        const size_t size = patch_stub(plan, stubs[i], 1, 2, code, &head);
        REQUIRE(head < size && size <= STUB_MAX);
        check_jump(memory, plan, stubs[i]);
        if (plan->kind == PATCH_BEFORE) {
            REQUIRE(head == plan->replaced.length);
            check_moved(&plan->replaced, code, stubs[i]);
        }
    }
}

static inline size_t check_plans_for_syscall(const struct reader *memory, uint64_t start, uint64_t address,
                                             struct patch_plan plans[2])
{
    const size_t count = patch_syscall(memory, start, address, plans);

    for (size_t i = 0; i < count; i++) {
        const struct instruction *replaced = &plans[i].replaced;
        if (plans[i].kind == PATCH_BEFORE)
            REQUIRE(i == 0 && start != 0 && replaced->address + replaced->length == address);
        else
            REQUIRE(plans[i].kind == PATCH_SYSCALL && replaced->address == address && replaced->length == 2);
        check_plan(memory, &plans[i]);
    }
    return count;
}

static inline void check_load(const struct elf_file *elf, const Elf64_Phdr *load)
{
    REQUIRE(load->p_filesz <= load->p_memsz && load->p_offset + load->p_filesz >= load->p_offset);
    REQUIRE(load->p_offset % ELF_PAGE_SIZE == load->p_vaddr % ELF_PAGE_SIZE);
    REQUIRE(elf->low <= load->p_vaddr && load->p_vaddr <= elf->high &&
            load->p_memsz <= elf->high - load->p_vaddr);
}

/* Returns whether the file parses; if it does, it keeps the promises of elf.h. */
static inline bool check_elf(const struct reader *file, struct elf_file *elf)
{
    char path[64];
    uint64_t address = 0;

    if (!elf_parse(file, elf))
        return false;
    REQUIRE(elf_segment(elf, PT_LOAD) != NULL && elf->high <= ELF_ADDRESS_END);
    REQUIRE(elf->low % ELF_PAGE_SIZE == 0 && elf->high % ELF_PAGE_SIZE == 0);
    for (size_t i = 0; i < elf->header.e_phnum; i++)
        if (elf->segments[i].p_type == PT_LOAD)
            check_load(elf, &elf->segments[i]);

    const int32_t length = elf_interpreter(elf, path, sizeof(path));
    REQUIRE(length <= 0 || strnlen(path, sizeof(path)) == (size_t)length);
    REQUIRE((length == 0) == (elf_segment(elf, PT_INTERP) == NULL));
    if (elf_code_address(elf, 0, &address))
        REQUIRE(address >= elf->low && address < elf->high && address % ELF_PAGE_SIZE == 0);
    return true;
}

static inline void check_functions(const struct elf_file *elf, uint64_t address)
{
    struct function_tables tables;
    struct elf_memory memory;

    elf_memory_init(&memory, elf, 0);
    function_tables_find(elf, 0, &tables);
    REQUIRE(function_start(&tables, &memory.reader, address) <= address);
}

#endif
