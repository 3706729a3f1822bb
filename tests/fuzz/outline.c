/* Any bytes, as generated code and as a file's code: a copy is clean and mapped back whole, and a remedy
 * stays inside one instruction. */
#include "scanner/outline.h"
#include "scanner/fix.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define BASE UINT64_C(0x7f0000000000)

static struct outline outline;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static size_t read_source(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    (void)self;
    if (position - BASE >= outline.source_size)
        return 0;
    const size_t left = outline.source_size - (position - BASE);
    memcpy(buffer, outline.source + (position - BASE), size < left ? size : left);
    return size < left ? size : left;
}

static void check_copy(void)
{
    struct banned_hit hit;
    require(outline.code_size <= OUTLINE_CODE && outline.mark_count <= OUTLINE_MARKS &&
            outline.literal_count <= OUTLINE_LITERALS);
    require(!banned_find(outline.code, outline.code_size, 0, false, &hit));
    require(outline.low >= BASE && outline.high <= BASE + outline.source_size);
    require(outline.marks[0].offset == 0 && outline.marks[0].address == outline.entry);
    for (size_t i = 1; i < outline.mark_count; i++)
        require(outline.marks[i].offset > outline.marks[i - 1].offset &&
                outline.marks[i].offset - outline.marks[i - 1].offset <= INSTRUCTION_MAX);
}

static void check_fix(void)
{
    const struct reader reader = {read_source, 0};
    struct banned_hit hit;
    struct fix fix;
    if (!banned_find(outline.source, outline.source_size, 0, false, &hit))
        return;
    fix_choose(&reader, BASE, BASE, &hit, &fix);
    const struct instruction *old = &fix.plan.replaced;
    if (fix.kind != FIX_OUTLINE)
        require(old->address < BASE + hit.opcode + BANNED_SIZE &&
                old->address + old->length > BASE + hit.start);
    if (fix.kind == FIX_DETOUR) {
        uint8_t code[STUB_MAX];
        uint8_t head = 0;
        plan_jump(&fix.plan, fix.plan.stub_low, fix.bytes);
        require(plan_stub(&fix.plan, fix.plan.stub_low, 0, 0, code, &head) <= STUB_MAX);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || size > OUTLINE_WINDOW)
        return 0;
    memcpy(outline.source, data + 1, size - 1);
    outline.source_address = BASE;
    outline.source_size = size - 1;
    outline.entry = BASE + (data[0] >> 1) % (size - 1);
    outline.literals_distance = 0x81000;
    outline.budget = 1000;
    outline.stop_at_stores = data[0] & 1;
    if (outline_make(&outline))
        check_copy();
    check_fix();
    return 0;
}
