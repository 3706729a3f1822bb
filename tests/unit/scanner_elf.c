#include "tests/support/scanner_checks.h"
#include "tests/support/scanner_sample.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct sample sample;
static struct buffer file;
static struct elf_file elf;

static bool parses(size_t size)
{
    return check_elf(buffer_init(&file, &sample, size, 0), &elf);
}

/* Resets the sample, and sets one field of it. */
#define PARSES_WITH(field, value) (sample_init(&sample), sample.field = (value), parses(sizeof(sample)))

static void a_valid_file_gives_its_span_and_segments(void **state)
{
    (void)state;
    assert_true(PARSES_WITH(header.e_type, ET_EXEC));
    assert_int_equal(elf.low, SAMPLE_BASE);
    assert_int_equal(elf.high, SAMPLE_BASE + ELF_PAGE_SIZE);
    assert_ptr_equal(elf_segment(&elf, PT_NOTE), &elf.segments[SEGMENT_NOTE]);
    assert_null(elf_segment(&elf, PT_TLS));
}

static void a_malformed_header_is_refused(void **state)
{
    (void)state;
    assert_false(PARSES_WITH(header.e_ident[EI_MAG3], 'G'));
    assert_false(PARSES_WITH(header.e_type, ET_REL));
    assert_false(PARSES_WITH(header.e_machine, EM_AARCH64));
    assert_false(PARSES_WITH(header.e_phentsize, sizeof(Elf32_Phdr)));
    assert_false(PARSES_WITH(header.e_phnum, 0));
    assert_false(PARSES_WITH(header.e_phnum, ELF_MAX_SEGMENTS + 1));
    assert_false(PARSES_WITH(header.e_phoff, UINT64_MAX - 8));
}

static void a_malformed_load_segment_is_refused(void **state)
{
    (void)state;
    assert_false(PARSES_WITH(segments[SEGMENT_LOAD].p_type, PT_NULL));
    assert_false(PARSES_WITH(segments[SEGMENT_LOAD].p_memsz, sizeof(sample) - 1));
    assert_false(PARSES_WITH(segments[SEGMENT_LOAD].p_offset, 1));
    assert_false(PARSES_WITH(segments[SEGMENT_LOAD].p_offset, -ELF_PAGE_SIZE));
    assert_false(PARSES_WITH(segments[SEGMENT_LOAD].p_vaddr, -ELF_PAGE_SIZE));
    assert_false(PARSES_WITH(segments[SEGMENT_LOAD].p_memsz, -SAMPLE_BASE));
    assert_false(PARSES_WITH(segments[SEGMENT_LOAD].p_memsz, ELF_ADDRESS_END - SAMPLE_BASE));
    assert_true(PARSES_WITH(segments[SEGMENT_LOAD].p_memsz, ELF_ADDRESS_END - SAMPLE_BASE - 1));
}

static void a_truncated_file_parses_only_with_all_its_program_headers(void **state)
{
    (void)state;
    sample_init(&sample);
    for (size_t size = 0; size <= sizeof(sample); size++) {
        assert_int_equal(parses(size), size >= OFFSET_OF(sections));
        if (size >= OFFSET_OF(sections))
            check_functions(&elf, ADDRESS_OF(code) + SECOND_GO);
    }
}

static void the_interpreter_must_be_a_string_that_fits(void **state)
{
    (void)state;
    char path[sizeof(SAMPLE_INTERPRETER)];

    assert_true(PARSES_WITH(header.e_type, ET_DYN));
    assert_int_equal(elf_interpreter(&elf, path, sizeof(path)), strlen(SAMPLE_INTERPRETER));
    assert_string_equal(path, SAMPLE_INTERPRETER);
    assert_int_equal(elf_interpreter(&elf, path, sizeof(path) - 1), -ENOEXEC);

    assert_true(PARSES_WITH(segments[SEGMENT_INTERP].p_filesz, 4));
    assert_int_equal(elf_interpreter(&elf, path, sizeof(path)), -ENOEXEC);
    assert_true(PARSES_WITH(segments[SEGMENT_INTERP].p_offset, sizeof(sample)));
    assert_int_equal(elf_interpreter(&elf, path, sizeof(path)), -EIO);
    assert_true(PARSES_WITH(interpreter[0], '\0'));
    assert_int_equal(elf_interpreter(&elf, path, sizeof(path)), -EACCES);
    assert_true(PARSES_WITH(segments[SEGMENT_INTERP].p_type, PT_NULL));
    assert_int_equal(elf_interpreter(&elf, path, sizeof(path)), 0);
}

static void only_pages_of_an_executable_segment_have_a_code_address(void **state)
{
    (void)state;
    uint64_t address = 0;

    assert_true(PARSES_WITH(segments[SEGMENT_LOAD], sample_segment(PT_LOAD, 0x1f00, 0x200)));
    assert_false(elf_code_address(&elf, 0, &address));
    assert_true(elf_code_address(&elf, 0x1000, &address));
    assert_int_equal(address, SAMPLE_BASE + 0x1000);
    assert_true(elf_code_address(&elf, 0x2000, &address));
    assert_false(elf_code_address(&elf, 0x3000, &address));
    assert_true(PARSES_WITH(segments[SEGMENT_LOAD].p_flags, PF_R));
    assert_false(elf_code_address(&elf, 0, &address));
}

static void memory_reads_as_the_file_then_zeros_then_nothing(void **state)
{
    (void)state;
    const uint64_t bias = 0x7000000;
    uint8_t expected[CODE_END + SAMPLE_BSS] = {0};
    uint8_t bytes[sizeof(expected) + 1];
    struct elf_memory memory;

    assert_true(PARSES_WITH(code[0], 0xc3));
    memcpy(expected, sample.code, CODE_END);
    elf_memory_init(&memory, &elf, bias);
    assert_int_equal(memory.reader.read(&memory.reader, bias + ADDRESS_OF(code), bytes, sizeof(bytes)),
                     sizeof(expected));
    assert_memory_equal(bytes, expected, sizeof(expected));
    assert_false(reader_exact(&memory.reader, bias + SAMPLE_BASE - 1, bytes, 1));
}

static void random_damage_breaks_no_promise(void **state)
{
    (void)state;
    uint64_t seed = 3;
    size_t parsed = 0;

    for (size_t round = 0; round < 20000; round++) {
        uint8_t damage[3 * 16];
        for (size_t i = 0; i < sizeof(damage); i++)
            damage[i] = (uint8_t)random_below(&seed, 256);
        sample_init(&sample);
        sample_damage(&sample, damage, sizeof(damage));
        if (parses(sizeof(sample))) {
            check_functions(&elf, ADDRESS_OF(code) + random_below(&seed, CODE_END));
            parsed++;
        }
    }
    assert_in_range(parsed, 2000, 18000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_valid_file_gives_its_span_and_segments),
        cmocka_unit_test(a_malformed_header_is_refused),
        cmocka_unit_test(a_malformed_load_segment_is_refused),
        cmocka_unit_test(a_truncated_file_parses_only_with_all_its_program_headers),
        cmocka_unit_test(the_interpreter_must_be_a_string_that_fits),
        cmocka_unit_test(only_pages_of_an_executable_segment_have_a_code_address),
        cmocka_unit_test(memory_reads_as_the_file_then_zeros_then_nothing),
        cmocka_unit_test(random_damage_breaks_no_promise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
