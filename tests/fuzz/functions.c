/* The input is tried as each kind of function table, and as damage to valid ones after they were found. */
#include "scanner/cursor.h"
#include "tests/support/scanner_checks.h"
#include "tests/support/scanner_sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static void search(struct function_table table, const void *bytes, size_t size, uint64_t address)
{
    const struct function_tables tables = {{table}};
    struct buffer memory;

    REQUIRE(function_start(&tables, buffer_init(&memory, bytes, size, SAMPLE_BASE), address) <= address);
    REQUIRE(memory.reads <= 2 * CURSOR_READS_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    const uint64_t text = ADDRESS_OF(code) + FIRST_GO;
    const struct function_table valid[] = {
        {FUNCTIONS_EH_FRAME_HDR, ADDRESS_OF(index), SIZE_OF(index), 0},
        {FUNCTIONS_EH_FRAME, ADDRESS_OF(frames), SIZE_OF(frames), 0},
        {FUNCTIONS_GO, ADDRESS_OF(go.entries), SIZE_OF(go.entries), text},
    };
    struct sample sample;

    sample_init(&sample);
    sample_damage(&sample, input, size);
    for (size_t i = 0; i < COUNT_OF(valid); i++) {
        search((struct function_table){valid[i].kind, SAMPLE_BASE, size, text}, input, size, text);
        search(valid[i], &sample, sizeof(sample), ADDRESS_OF(code) + SECOND_C);
        search(valid[i], &sample, sizeof(sample), ADDRESS_OF(code) + SECOND_GO);
    }
    return 0;
}
