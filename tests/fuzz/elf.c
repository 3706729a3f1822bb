/* The input is tried as an ELF file, and as damage to a valid one. */
#include "tests/support/scanner_checks.h"
#include "tests/support/scanner_sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static void try_file(const void *bytes, size_t size)
{
    struct buffer file;
    struct elf_file elf;

    if (!check_elf(buffer_init(&file, bytes, size, 0), &elf))
        return;
    check_functions(&elf, elf.header.e_entry);
    check_functions(&elf, ADDRESS_OF(code) + SECOND_C);
    check_functions(&elf, ADDRESS_OF(code) + SECOND_GO);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    struct sample sample;

    try_file(input, size);
    sample_init(&sample);
    sample_damage(&sample, input, size);
    try_file(&sample, sizeof(sample));
    return 0;
}
