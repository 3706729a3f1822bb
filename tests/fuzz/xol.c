/* Any bytes, as generated code and as a file's code: a copy is clean and mapped back whole, and a remedy
 * stays inside one instruction. */
#include "scanner/xol.h"
#include "scanner/fixup.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define BASE UINT64_C(0x7f0000000000)

static struct xol xol;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static size_t read_source(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    (void)self;
    if (position - BASE >= xol.source_size)
        return 0;
    const size_t left = xol.source_size - (position - BASE);
    memcpy(buffer, xol.source + (position - BASE), size < left ? size : left);
    return size < left ? size : left;
}

static void check_copy(void)
{
    struct banned_hit hit;
    require(xol.code_size <= XOL_CODE && xol.mark_count <= XOL_MARKS && xol.literal_count <= XOL_LITERALS);
    require(!banned_find(xol.code, xol.code_size, 0, false, &hit));
    require(xol.low >= BASE && xol.high <= BASE + xol.source_size);
    require(xol.marks[0].offset == 0 && xol.marks[0].address == xol.entry);
    for (size_t i = 1; i < xol.mark_count; i++)
        require(xol.marks[i].offset > xol.marks[i - 1].offset &&
                xol.marks[i].offset - xol.marks[i - 1].offset <= INSTRUCTION_MAX);
}

static void check_fix(void)
{
    const struct reader reader = {read_source, 0};
    struct banned_hit hit;
    struct fixup fixup;
    if (!banned_find(xol.source, xol.source_size, 0, false, &hit))
        return;
    fixup_choose(&reader, BASE, BASE, &hit, &fixup);
    const struct instruction *old = &fixup.plan.replaced;
    if (fixup.kind != FIXUP_XOL)
        require(old->address < BASE + hit.opcode + BANNED_SIZE &&
                old->address + old->length > BASE + hit.start);
    if (fixup.kind == FIXUP_DETOUR) {
        uint8_t code[STUB_MAX];
        uint8_t head = 0;
        patch_jump(&fixup.plan, fixup.plan.stub_low, fixup.bytes);
        require(patch_stub(&fixup.plan, fixup.plan.stub_low, 0, 0, code, &head) <= STUB_MAX);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || size > XOL_WINDOW)
        return 0;
    memcpy(xol.source, data + 1, size - 1);
    xol.source_address = BASE;
    xol.source_size = size - 1;
    xol.entry = BASE + (data[0] >> 1) % (size - 1);
    xol.literals_distance = 0x81000;
    xol.budget = 1000;
    xol.stop_at_stores = data[0] & 1;
    if (xol_make(&xol))
        check_copy();
    check_fix();
    return 0;
}
