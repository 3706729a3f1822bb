#include "scanner/decode.h"
#include "tests/support/scanner_checks.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ADDRESS UINT64_C(0x500000)
#define DECODE(literal) decode_whole(literal, sizeof(literal) - 1)

static struct instruction decode_whole(const void *bytes, size_t size)
{
    struct buffer memory;
    struct instruction instruction;

    assert_false(decode_at(buffer_init(&memory, bytes, size - 1, ADDRESS), ADDRESS, &instruction));
    assert_true(decode_at(buffer_init(&memory, bytes, size, ADDRESS), ADDRESS, &instruction));
    assert_int_equal(instruction.length, size);
    assert_memory_equal(instruction.bytes, bytes, size);
    return instruction;
}

static void ordinary_instructions_are_plain(void **state)
{
    (void)state;
    assert_int_equal(DECODE("\x31\xc0").kind, INSTRUCTION_PLAIN);         /* xor %eax, %eax */
    assert_int_equal(DECODE("\x58").kind, INSTRUCTION_PLAIN);             /* pop %rax */
    assert_int_equal(DECODE("\x0f\x1f\x40\x00").kind, INSTRUCTION_PLAIN); /* nopl 0(%rax) */
    assert_int_equal(DECODE("\x64\x8b\x00").kind, INSTRUCTION_PLAIN);     /* mov %fs:(%rax), %eax */
    assert_int_equal(DECODE("\x0f\x05").kind, INSTRUCTION_SYSCALL);
    assert_int_equal(DECODE("\x0f\x01\xef").kind, INSTRUCTION_WRPKRU);
}

static void instructions_that_depend_on_their_place_are_not(void **state)
{
    (void)state;
    static const char *const others[] = {
        "\xf3\x0f\x1e\xfa",             /* endbr64 */
        "\x8e\xd0",                     /* mov %eax, %ss */
        "\x0f\xa9",                     /* pop %gs */
        "\x9d",                         /* popf */
        "\x9b",                         /* fwait */
        "\xd9\xe8",                     /* fld1 */
        "\xdb\x08",                     /* fisttpl (%rax) */
        "\xc3",                         /* ret */
        "\x48\xcf",                     /* iretq */
        "\x74\x01",                     /* je */
        "\xe2\x01",                     /* loop */
        "\xff\xe0",                     /* jmp *%rax */
        "\xff\xd0",                     /* call *%rax */
        "\xc7\xf8\x01\x01\x01\x01",     /* xbegin */
        "\xcc",                         /* int3 */
        "\xcd\x80",                     /* int $0x80 */
        "\x0f\x34",                     /* sysenter */
        "\x0f\x0b",                     /* ud2 */
        "\xf4",                         /* hlt */
        "\xf3\x0f\xae\xd8",             /* wrgsbase %eax */
        "\x67\x8b\x05\x01\x01\x01\x01", /* mov 0x1010101(%eip), %eax */
        "\x64\x0f\xae\x28",             /* xrstor %fs:(%rax) */
        "\x67\x0f\xae\x28",             /* xrstor (%eax) */
    };

    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (decode_whole(others[i], strlen(others[i])).kind != INSTRUCTION_OTHER)
            fail_msg("entry %zu", i);
}

static void a_rip_relative_displacement_is_located(void **state)
{
    (void)state;
    assert_int_equal(DECODE("\x48\x8d\x35\x01\x00\x00\x00").rip_offset, 3); /* lea 1(%rip), %rsi */
    assert_int_equal(DECODE("\x80\x3d\x01\x00\x00\x00\x07").rip_offset, 2); /* cmpb $7, 1(%rip) */
    assert_int_equal(DECODE("\x8b\x04\x25\x01\x00\x00\x00").rip_offset, 0); /* mov 1, %eax */
    assert_int_equal(DECODE("\x8b\x85\x01\x00\x00\x00").rip_offset, 0);     /* mov 1(%rbp), %eax */
}

static uint8_t number_of(ZydisRegister name)
{
    return name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_RIP ? NO_REGISTER
                                                                     : (uint8_t)ZydisRegisterGetId(name);
}

static void compare_operand(const uint8_t bytes[INSTRUCTION_MAX])
{
    struct decoded decoded;

    assert_true(zydis_decode(bytes, INSTRUCTION_MAX, &decoded));
    const ZydisDecodedOperandMem *expected = &decoded.operands[0].mem;
    const struct instruction xrstor = decode_whole(bytes, decoded.instruction.length);
    const uint64_t origin = expected->base == ZYDIS_REGISTER_RIP ? ADDRESS + xrstor.length : 0;

    assert_int_equal(xrstor.kind, INSTRUCTION_XRSTOR);
    assert_int_equal(xrstor.operand.base, number_of(expected->base));
    assert_int_equal(xrstor.operand.index, number_of(expected->index));
    assert_int_equal(xrstor.operand.scale, expected->index == ZYDIS_REGISTER_NONE ? 1 : expected->scale);
    assert_int_equal(xrstor.operand.displacement, origin + expected->disp.value);
}

static void every_xrstor_operand_agrees_with_zydis(void **state)
{
    (void)state;
    for (uint8_t rex = 0x40; rex <= 0x4f; rex++) {
        for (uint32_t form = 0; form < 3 * 8 * 256; form++) {
            const uint8_t modrm = (uint8_t)((form >> 11) << 6 | 5 << 3 | (form >> 8 & 7));
            const uint8_t bytes[INSTRUCTION_MAX] = {rex, 0x0f, 0xae, modrm, (uint8_t)form, 0x80, 2, 3, 0xf4};
            compare_operand(bytes);
        }
    }
}

static void decoding_forward_crosses_blocks_and_has_a_limit(void **state)
{
    (void)state;
    static uint8_t code[DECODE_SPAN_MAX + 8];
    struct buffer memory;
    struct instruction holder;
    struct instruction before;

    memset(code, 0xb8, sizeof(code)); /* mov $0xb8b8b8b8, %eax, over and over */
    buffer_init(&memory, code, sizeof(code), ADDRESS);
    assert_true(decode_forward(&memory.reader, ADDRESS, ADDRESS + 4, &holder, &before));
    assert_int_equal(holder.address, ADDRESS);
    assert_int_equal(before.length, 0);

    assert_true(decode_forward(&memory.reader, ADDRESS, ADDRESS + 10003, &holder, &before));
    assert_int_equal(holder.address, ADDRESS + 10000);
    assert_int_equal(before.address, ADDRESS + 9995);
    assert_in_range(memory.reads, 1, 8);

    assert_true(decode_forward(&memory.reader, ADDRESS, ADDRESS + DECODE_SPAN_MAX, &holder, &before));
    assert_false(decode_forward(&memory.reader, ADDRESS, ADDRESS + DECODE_SPAN_MAX + 1, &holder, &before));
    assert_false(decode_forward(&memory.reader, ADDRESS + 1, ADDRESS, &holder, &before));
    code[5] = 0x06; /* not valid in 64-bit mode */
    assert_false(decode_forward(&memory.reader, ADDRESS, ADDRESS + 10, &holder, &before));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_instructions_are_plain),
        cmocka_unit_test(instructions_that_depend_on_their_place_are_not),
        cmocka_unit_test(a_rip_relative_displacement_is_located),
        cmocka_unit_test(every_xrstor_operand_agrees_with_zydis),
        cmocka_unit_test(decoding_forward_crosses_blocks_and_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
