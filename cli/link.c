#include "cli/link.h"

#include "runtime/page.h"

#include <string.h>

uint64_t module_size(const struct module *module, bool with_bss)
{
    uint64_t end = 0;
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        if (segment->p_type == PT_LOAD)
            end = greater(end, segment->p_vaddr + (with_bss ? segment->p_memsz : segment->p_filesz));
    }
    return page_up(end);
}

static const Elf64_Shdr *sections_of(const struct module *module)
{
    return (const Elf64_Shdr *)(module->file + module_header(module)->e_shoff);
}

static const Elf64_Sym *symbol_at(const struct module *module, const Elf64_Shdr *table, size_t index,
                                  const char **name)
{
    const Elf64_Sym *symbol = (const Elf64_Sym *)(module->file + table->sh_offset) + index;
    *name = (const char *)module->file + sections_of(module)[table->sh_link].sh_offset + symbol->st_name;
    return symbol;
}

uint64_t module_symbol(const struct module *module, const char *name)
{
    for (size_t i = 0; i < module_header(module)->e_shnum; i++) {
        const Elf64_Shdr *table = &sections_of(module)[i];
        for (size_t j = 0; table->sh_type == SHT_DYNSYM && j < table->sh_size / sizeof(Elf64_Sym); j++) {
            const char *found = NULL;
            const Elf64_Sym *symbol = symbol_at(module, table, j, &found);
            if (symbol->st_shndx != SHN_UNDEF && strcmp(found, name) == 0)
                return symbol->st_value;
        }
    }
    return 0;
}

static const char *relocate(const struct module *module, const struct module *other,
                            const Elf64_Shdr *symbols, const Elf64_Rela *relocation)
{
    const uint32_t type = ELF64_R_TYPE(relocation->r_info);
    uint64_t value = module->base;
    if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) {
        const char *name = NULL;
        const Elf64_Sym *symbol = symbol_at(module, symbols, ELF64_R_SYM(relocation->r_info), &name);
        const bool defined = symbol->st_shndx != SHN_UNDEF;
        const uint64_t offset = defined ? symbol->st_value : module_symbol(other, name);
        if (offset == 0 && ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
            return name;
        value = offset == 0 ? 0 : offset + (defined ? module : other)->base;
    } else if (type != R_X86_64_RELATIVE) {
        return "a relocation of an unknown type";
    }
    value += relocation->r_addend;
    memcpy(module->bytes + relocation->r_offset, &value, sizeof value);
    return NULL;
}

const char *module_link(const struct module *module, const struct module *other)
{
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        if (segment->p_type == PT_LOAD)
            memcpy(module->bytes + segment->p_vaddr, module->file + segment->p_offset, segment->p_filesz);
    }
    const char *missing = NULL;
    for (size_t i = 0; i < module_header(module)->e_shnum; i++) {
        const Elf64_Shdr *section = &sections_of(module)[i];
        const Elf64_Rela *relocations = (const Elf64_Rela *)(module->file + section->sh_offset);
        const size_t count = section->sh_type == SHT_RELA ? section->sh_size / sizeof *relocations : 0;
        if (section->sh_type == SHT_RELR)
            return "packed relocations";
        for (size_t j = 0; j < count && missing == NULL; j++)
            missing = relocate(module, other, &sections_of(module)[section->sh_link], &relocations[j]);
    }
    return missing;
}
