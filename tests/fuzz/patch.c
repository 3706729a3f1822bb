/* The input is a load address and a function. Each plan for a syscall or an XRSTOR in it must agree with
 * Zydis. */
#include "scanner/banned.h"
#include "tests/support/scanner_checks.h"

#define FUNCTION_MAX 256 /* planning every site takes quadratic time */

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static void plan_syscalls(const struct buffer *code)
{
    struct patch_plan plans[2];

    for (size_t i = 0; i + 1 < code->size; i++) {
        if (code->bytes[i] == 0x0f && code->bytes[i + 1] == 0x05) {
            check_plans_for_syscall(&code->reader, code->address, code->address + i, plans);
            check_plans_for_syscall(&code->reader, 0, code->address + i, plans);
        }
    }
}

static void plan_xrstors(const struct buffer *code)
{
    struct banned_hit hit;
    struct instruction holder;
    struct instruction before;
    struct patch_plan plan;

    for (size_t from = 0; banned_find(code->bytes, code->size, from, false, &hit); from = hit.opcode + 1)
        if (decode_forward(&code->reader, code->address, code->address + hit.opcode, &holder, &before) &&
            patch_xrstor(&code->reader, &holder, &plan))
            check_plan(&code->reader, &plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    const size_t address_size = 6;
    uint64_t address = 0;
    struct buffer code;

    if (size < address_size || size > address_size + FUNCTION_MAX)
        return 0;
    memcpy(&address, input, address_size);
    buffer_init(&code, input + address_size, size - address_size, address);
    plan_syscalls(&code);
    plan_xrstors(&code);
    return 0;
}
