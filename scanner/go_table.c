/* A pclntab holds, among much else, each function's offset from the start of Go's text, in order, and then
 * the offset at which the last one ends. A function_table describes just that array. */
#include "scanner/go_table.h"

#include "scanner/sorted.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define BUILD_ID_NOTE_SIZE 100

struct go_header {
    uint32_t magic;
    uint8_t padding[2], instruction_unit, pointer_size;
    uint64_t function_count, file_count;
    uint64_t text; /* 0 since Go 1.26 */
    uint64_t other_tables[4];
    uint64_t functions; /* from this header */
};

/* The head of the runtime's module data, which has had a section of its own since Go 1.26. */
struct go_module {
    uint64_t header;
    uint64_t other_fields[21];
    uint64_t text;
};

/* Go's build ID is longer than all the usual notes of a C library together. */
bool go_table_is_likely(const struct elf_file *elf)
{
    for (size_t i = 0; i < elf->header.e_phnum; i++)
        if (elf->segments[i].p_type == PT_NOTE && elf->segments[i].p_filesz >= BUILD_ID_NOTE_SIZE)
            return true;
    return false;
}

static bool header_is_usable(const struct go_header *header, uint64_t size)
{
    return (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) && header->instruction_unit == 1 &&
           header->pointer_size == sizeof(uint64_t) && header->functions <= size &&
           header->function_count < (size - header->functions) / sizeof(struct sorted_entry);
}

/* The start of .text is no substitute: an external linker puts C code first. The pointers read here are
 * subject to relocation in a PIE. Go's and GNU's linkers store the linked value as well; lld stores 0. */
static uint64_t linked_text(const struct elf_file *elf, const struct sections *sections,
                            const struct go_header *header)
{
    struct go_module module;

    if (header->text != 0)
        return header->text;
    if (sections->go_module.sh_size >= sizeof(module) &&
        reader_exact(elf->file, sections->go_module.sh_offset, &module, sizeof(module)) &&
        module.header == sections->go_table.sh_addr)
        return module.text;
    return 0;
}

void go_table_find(const struct elf_file *elf, const struct sections *sections, uint64_t bias,
                   struct function_table *table)
{
    const Elf64_Shdr *section = &sections->go_table;
    struct go_header header;

    if (section->sh_size < sizeof(header) ||
        !reader_exact(elf->file, section->sh_offset, &header, sizeof(header)) ||
        !header_is_usable(&header, section->sh_size))
        return;
    const uint64_t text = linked_text(elf, sections, &header);
    if (text == 0)
        return;
    *table = (struct function_table){
        .kind = FUNCTIONS_GO,
        .address = bias + section->sh_addr + header.functions,
        .size = (header.function_count + 1) * sizeof(struct sorted_entry),
        .text = bias + text,
    };
}

uint64_t go_table_search(const struct function_table *table, const struct reader *memory, uint64_t address)
{
    const uint64_t count = table->size / sizeof(struct sorted_entry);
    const int64_t offset = (int64_t)(address - table->text);
    struct sorted_entry end;
    struct sorted_entry entry = {0};

    if (count == 0 || count > UINT32_MAX ||
        !reader_exact(memory, table->address + (count - 1) * sizeof(end), &end, sizeof(end)) ||
        offset >= end.key || !sorted_find(memory, table->address, (uint32_t)count - 1, offset, &entry))
        return 0;
    const uint64_t start = table->text + (uint64_t)entry.key;
    return start <= address ? start : 0;
}
