#include "scanner/cursor.h"
#include "tests/support/scanner_sample.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define BIAS UINT64_C(0x7f0000000000)
#define UNKNOWN (-1)

static struct sample sample;
static struct buffer file;
static struct function_tables tables;

static void find_tables(void)
{
    struct elf_file elf;

    assert_true(elf_parse(buffer_init(&file, &sample, sizeof(sample), 0), &elf));
    file.reads = 0;
    function_tables_find(&elf, BIAS, &tables);
}

/* Both the argument and the result count from the sample's code. */
static int64_t start_of(int64_t offset)
{
    const uint64_t code = BIAS + ADDRESS_OF(code);
    struct buffer memory;

    find_tables();
    buffer_init(&memory, &sample, sizeof(sample), BIAS + SAMPLE_BASE);
    const uint64_t start = function_start(&tables, &memory.reader, code + offset);
    return start == 0 ? UNKNOWN : (int64_t)(start - code);
}

static void expect_every_function(void)
{
    for (int64_t offset = -FUNCTION_SIZE; offset < CODE_END + FUNCTION_SIZE; offset++) {
        const int64_t start = offset - offset % FUNCTION_SIZE;
        assert_int_equal(start_of(offset), offset < 0 || start == GAP || start == CODE_END ? UNKNOWN : start);
    }
}

static void the_index_and_the_go_table_serve_together(void **state)
{
    (void)state;
    sample_init(&sample);
    expect_every_function();
    assert_int_equal(tables.table[0].kind, FUNCTIONS_EH_FRAME_HDR);
    assert_in_range(file.reads, 1, 8);
}

static void without_an_index_the_frames_are_walked(void **state)
{
    (void)state;
    sample_init(&sample);
    sample.segments[SEGMENT_INDEX].p_type = PT_NULL;
    expect_every_function();
    assert_int_equal(tables.table[0].kind, FUNCTIONS_EH_FRAME);
}

static void an_ordinary_library_costs_no_read(void **state)
{
    (void)state;
    sample_init(&sample);
    sample.segments[SEGMENT_NOTE].p_filesz = 68;
    assert_int_equal(start_of(SECOND_C + 1), SECOND_C);
    assert_int_equal(file.reads, 0);
}

static void older_go_gives_its_text_in_the_table(void **state)
{
    (void)state;
    sample_init(&sample);
    sample.sections[SECTION_MODULE].sh_name = 0;
    assert_int_equal(start_of(SECOND_GO), UNKNOWN);
    sample.go.text = ADDRESS_OF(code) + FIRST_GO;
    expect_every_function();
    sample.go.magic = 0xfffffff0;
    expect_every_function();
    sample.go.magic = 0xfffffffa; /* Go 1.16, whose entries are wider */
    assert_int_equal(start_of(SECOND_GO), UNKNOWN);
}

static void a_signal_frame_gives_no_start(void **state)
{
    (void)state;
    static const uint8_t cie[] = {1, 'z', 'R', 'S', 0, 1, 0x78, 16, 1, 0x1b};

    sample_init(&sample);
    memcpy(sample.frames.cie, cie, sizeof(cie));
    assert_int_equal(start_of(FIRST_C + 1), UNKNOWN);
    sample.frames.cie[3] = 'L';
    sample.frames.cie[sizeof(cie)] = 0x1b;
    assert_int_equal(start_of(FIRST_C + 1), FIRST_C);
}

#define START_WITH(field, value, offset) (sample_init(&sample), sample.field = (value), start_of(offset))

static void tables_that_contradict_themselves_give_no_start(void **state)
{
    (void)state;
    assert_int_equal(START_WITH(index.count, 3, FIRST_C), UNKNOWN);
    assert_int_equal(START_WITH(index.encodings[3], 0xff, FIRST_C), UNKNOWN);
    assert_int_equal(START_WITH(index.entries[0][0], 0, FIRST_C), UNKNOWN);
    assert_int_equal(START_WITH(index.entries[0][1], INT32_MIN, FIRST_C), UNKNOWN);
    assert_int_equal(START_WITH(frames.id, 1, FIRST_C), UNKNOWN);
    assert_int_equal(START_WITH(frames.fdes[0].length, UINT32_MAX, FIRST_C), UNKNOWN);
    assert_int_equal(START_WITH(go.count, 3, FIRST_GO), UNKNOWN);
    assert_int_equal(START_WITH(go.functions, UINT64_MAX, FIRST_GO), UNKNOWN);
    assert_int_equal(START_WITH(module[0], 0, FIRST_GO), UNKNOWN);
}

/* Memory without end, in which every word is 4: as .eh_frame, a list of the shortest records. */
static size_t read_endless(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    ++*(size_t *)(uintptr_t)self->source;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)buffer)[i] = (position + i) % 4 == 0 ? 4 : 0;
    return size;
}

static void an_endless_table_is_given_up(void **state)
{
    (void)state;
    const struct function_tables endless = {{{FUNCTIONS_EH_FRAME, SAMPLE_BASE, UINT64_MAX, 0}}};
    size_t reads = 0;
    const struct reader memory = {read_endless, (uintptr_t)&reads};

    assert_int_equal(function_start(&endless, &memory, SAMPLE_BASE), 0);
    assert_in_range(reads, CURSOR_READS_MAX, 2 * CURSOR_READS_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_and_the_go_table_serve_together),
        cmocka_unit_test(without_an_index_the_frames_are_walked),
        cmocka_unit_test(an_ordinary_library_costs_no_read),
        cmocka_unit_test(older_go_gives_its_text_in_the_table),
        cmocka_unit_test(a_signal_frame_gives_no_start),
        cmocka_unit_test(tables_that_contradict_themselves_give_no_start),
        cmocka_unit_test(an_endless_table_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
