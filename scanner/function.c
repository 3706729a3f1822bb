/* Finds a file's unwind tables and Go's function table, and asks each in turn. */
#include "scanner/function.h"

#include "runtime/string.h"
#include "scanner/eh_frame.h"
#include "scanner/go_table.h"

enum { TABLE_UNWIND, TABLE_GO };

void function_tables_find(const struct elf_file *elf, uint64_t bias, struct function_tables *tables)
{
    const Elf64_Phdr *index = elf_segment(elf, PT_GNU_EH_FRAME);
    struct function_table *unwind = &tables->table[TABLE_UNWIND];

    memset(tables, 0, sizeof(*tables));
    if (index != NULL) {
        *unwind = (struct function_table){FUNCTIONS_EH_FRAME_HDR, bias + index->p_vaddr, index->p_filesz, 0};
        if (!go_table_is_likely(elf))
            return; /* the usual library, at the cost of no read */
    }

    struct sections sections;
    sections_find(elf, &sections);
    const Elf64_Shdr *frames = &sections.eh_frame;
    if (index == NULL && frames->sh_size != 0)
        *unwind = (struct function_table){FUNCTIONS_EH_FRAME, bias + frames->sh_addr, frames->sh_size, 0};
    go_table_find(elf, &sections, bias, &tables->table[TABLE_GO]);
}

static uint64_t start_in_table(const struct function_table *table, const struct reader *memory,
                               uint64_t address, bool signal_frames)
{
    switch (table->kind) {
    case FUNCTIONS_EH_FRAME_HDR:
        return eh_frame_search(table, memory, address, signal_frames);
    case FUNCTIONS_EH_FRAME:
        return eh_frame_walk(table, memory, address, signal_frames);
    case FUNCTIONS_GO:
        return go_table_search(table, memory, address);
    case FUNCTIONS_UNKNOWN:
        break;
    }
    return 0;
}

uint64_t function_start(const struct function_tables *tables, const struct reader *memory, uint64_t address)
{
    uint64_t start = 0;
    for (size_t i = 0; i < COUNT_OF(tables->table) && start == 0; i++)
        start = start_in_table(&tables->table[i], memory, address, false);
    return start;
}

bool function_starts_signal_frame(const struct function_tables *tables, const struct reader *memory,
                                  uint64_t address)
{
    const uint64_t start = start_in_table(&tables->table[TABLE_UNWIND], memory, address, true);
    return start != 0 && start + 1 == address;
}
