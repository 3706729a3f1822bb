/* Walks .symtab and .dynsym. The tables are hostile, so each read is checked and a cursor bounds their
 * number. */
#include "scanner/symbol.h"

#include "runtime/string.h"
#include "scanner/cursor.h"

static bool read_section(const struct elf_file *elf, uint64_t index, Elf64_Shdr *section)
{
    return elf->header.e_shentsize == sizeof *section && index < elf->header.e_shnum &&
           reader_exact(elf->file, elf->header.e_shoff + index * sizeof *section, section, sizeof *section);
}

static bool is_function(const Elf64_Sym *symbol)
{
    const uint8_t type = ELF64_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

static void visit_table(const struct elf_file *elf, const Elf64_Shdr *table, symbol_visitor *visit,
                        const void *data)
{
    Elf64_Shdr names;
    struct cursor symbols;
    if (!read_section(elf, table->sh_link, &names))
        return;
    cursor_init(&symbols, elf->file, table->sh_offset);
    for (uint64_t i = 0; i < table->sh_size / sizeof(Elf64_Sym) && !symbols.failed; i++) {
        Elf64_Sym symbol;
        char name[SYMBOL_NAME_MAX];
        cursor_copy(&symbols, &symbol, sizeof symbol);
        if (symbols.failed || !is_function(&symbol))
            continue;
        const size_t size = elf->file->read(elf->file, names.sh_offset + symbol.st_name, name, sizeof name);
        if (memchr(name, '\0', size) != NULL)
            visit(data, name, &symbol);
    }
}

void symbols_visit(const struct elf_file *elf, symbol_visitor *visit, const void *data)
{
    Elf64_Shdr section;
    for (uint64_t i = 0; read_section(elf, i, &section); i++)
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            visit_table(elf, &section, visit, data);
}
