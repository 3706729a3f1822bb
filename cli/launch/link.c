#include "cli/launch/link.h"

#include "runtime/page.h"

#include <string.h>

#define DAMAGED "a damaged relocation"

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

const Elf64_Phdr *module_segment_at(const struct module *module, uint64_t offset, uint64_t size)
{
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        const uint64_t within = offset - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && within < segment->p_memsz && size <= segment->p_memsz - within)
            return segment;
    }
    return NULL;
}

/* Returns how many bytes of the file follow in the same segment. */
static uint64_t stored_at(const struct module *module, uint64_t offset, const uint8_t **bytes)
{
    const Elf64_Phdr *segment = module_segment_at(module, offset, 1);
    if (segment == NULL || offset - segment->p_vaddr >= segment->p_filesz)
        return 0;
    *bytes = module->file + segment->p_offset + (offset - segment->p_vaddr);
    return segment->p_filesz - (offset - segment->p_vaddr);
}

bool module_read(const struct module *module, uint64_t offset, void *to, size_t size)
{
    const uint8_t *bytes = NULL;
    if (stored_at(module, offset, &bytes) < size || bytes == NULL)
        return false;
    memcpy(to, bytes, size);
    return true;
}

const char *module_string(const struct module *module, uint64_t offset)
{
    const uint8_t *bytes = NULL;
    const uint64_t size = stored_at(module, offset, &bytes);
    return size != 0 && memchr(bytes, '\0', size) != NULL ? (const char *)bytes : NULL;
}

bool module_dynamic(const struct module *module, int64_t tag, uint64_t *value)
{
    const Elf64_Phdr *segment = module_segments(module);
    const Elf64_Phdr *end = segment + module_header(module)->e_phnum;
    while (segment < end && segment->p_type != PT_DYNAMIC)
        segment++;
    Elf64_Dyn entry;
    for (uint64_t at = 0; segment < end && module_read(module, segment->p_vaddr + at, &entry, sizeof entry) &&
                          entry.d_tag != DT_NULL;
         at += sizeof entry)
        if (entry.d_tag == tag) {
            if (value != NULL)
                *value = entry.d_un.d_val;
            return true;
        }
    return false;
}

/* A GNU hash table gives no count: the symbols end with the chain that starts last. */
static uint64_t count_by_gnu_hash(const struct module *module, uint64_t table)
{
    struct {
        uint32_t buckets, first, filter_words, shift;
    } head;
    if (!module_read(module, table, &head, sizeof head))
        return 0;
    const uint64_t buckets = table + sizeof head + head.filter_words * sizeof(uint64_t);
    uint64_t last = 0;
    uint32_t word = 0;
    for (uint64_t i = 0;
         i < head.buckets && module_read(module, buckets + i * sizeof word, &word, sizeof word); i++)
        last = greater(last, word);
    if (last < head.first)
        return head.first;
    while (
        module_read(module, buckets + (head.buckets + last - head.first) * sizeof word, &word, sizeof word) &&
        word % 2 == 0)
        last++;
    return last + 1;
}

struct symbols {
    uint64_t table, names, count;
};

static struct symbols symbols_of(const struct module *module)
{
    struct symbols symbols = {0};
    uint64_t hash = 0;
    uint32_t head[2];
    if (!module_dynamic(module, DT_SYMTAB, &symbols.table) ||
        !module_dynamic(module, DT_STRTAB, &symbols.names))
        return symbols;
    if (module_dynamic(module, DT_HASH, &hash) && module_read(module, hash, head, sizeof head))
        symbols.count = head[1];
    else if (module_dynamic(module, DT_GNU_HASH, &hash))
        symbols.count = count_by_gnu_hash(module, hash);
    return symbols;
}

static const char *symbol_at(const struct module *module, const struct symbols *symbols, uint64_t index,
                             Elf64_Sym *symbol)
{
    return module_read(module, symbols->table + index * sizeof *symbol, symbol, sizeof *symbol)
               ? module_string(module, symbols->names + symbol->st_name)
               : NULL;
}

const char *module_symbol_at(const struct module *module, uint64_t index, Elf64_Sym *symbol)
{
    const struct symbols symbols = symbols_of(module);
    return index < symbols.count ? symbol_at(module, &symbols, index, symbol) : NULL;
}

uint64_t module_symbol(const struct module *module, const char *name)
{
    const struct symbols symbols = symbols_of(module);
    Elf64_Sym symbol;
    const char *found = NULL;
    for (uint64_t i = 0; i < symbols.count && (found = symbol_at(module, &symbols, i, &symbol)) != NULL; i++)
        if (symbol.st_shndx != SHN_UNDEF && strcmp(found, name) == 0)
            return symbol.st_value;
    return 0;
}

static const char *resolve(const struct module *module, const struct module *other,
                           const struct symbols *symbols, uint64_t index, uint64_t *value)
{
    Elf64_Sym symbol;
    const char *name = symbol_at(module, symbols, index, &symbol);
    if (name == NULL)
        return DAMAGED;
    if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
        return "an indirect function";
    *value = module->base + symbol.st_value;
    if (symbol.st_shndx != SHN_UNDEF)
        return NULL;
    const uint64_t offset = other != NULL ? module_symbol(other, name) : 0;
    *value = offset != 0 ? other->base + offset : 0;
    return offset != 0 || other == NULL || ELF64_ST_BIND(symbol.st_info) == STB_WEAK ? NULL : name;
}

/* Code is scanned before its address is known, so no relocation may change it. */
static const char *relocate(const struct module *module, const struct module *other,
                            const struct symbols *symbols, const Elf64_Rela *relocation)
{
    const uint32_t type = ELF64_R_TYPE(relocation->r_info);
    uint64_t value = module->base;
    const Elf64_Phdr *target = module_segment_at(module, relocation->r_offset, sizeof value);
    const char *missing = NULL;
    if (type == R_X86_64_NONE)
        return NULL;
    if (target == NULL || (target->p_flags & PF_W) == 0)
        return target == NULL ? DAMAGED : "a relocation in its code or constants (compile with -fPIC)";
    if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT)
        missing = resolve(module, other, symbols, ELF64_R_SYM(relocation->r_info), &value);
    else if (type != R_X86_64_RELATIVE)
        missing = type == R_X86_64_IRELATIVE ? "an indirect function" : "a relocation of an unknown type";
    value += (uint64_t)relocation->r_addend;
    memcpy(module->bytes + relocation->r_offset, &value, sizeof value);
    return missing;
}

static const char *relocate_all(const struct module *module, const struct module *other, int64_t table_tag,
                                int64_t size_tag)
{
    const struct symbols symbols = symbols_of(module);
    uint64_t table = 0;
    uint64_t size = 0;
    const char *missing = NULL;
    if (!module_dynamic(module, table_tag, &table) || !module_dynamic(module, size_tag, &size))
        return NULL;
    const uint8_t *entries = NULL;
    if (size % sizeof(Elf64_Rela) != 0 || stored_at(module, table, &entries) < size)
        return DAMAGED;
    for (uint64_t at = 0; at < size && missing == NULL; at += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        memcpy(&relocation, entries + at, sizeof relocation);
        missing = relocate(module, other, &symbols, &relocation);
    }
    return missing;
}

const char *module_link(const struct module *module, const struct module *other)
{
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        if (segment->p_type == PT_LOAD && (!module->only_writable || (segment->p_flags & PF_W) != 0))
            memcpy(module->bytes + segment->p_vaddr, module->file + segment->p_offset, segment->p_filesz);
    }
    if (module->call_slot != 0 && other != NULL)
        memcpy(module->bytes + module->call_slot,
               &(uint64_t){other->base + module_symbol(other, "lz_own_call")}, sizeof(uint64_t));
    if (module_dynamic(module, DT_RELR, NULL) || module_dynamic(module, DT_REL, NULL))
        return "packed relocations";
    const char *missing = relocate_all(module, other, DT_RELA, DT_RELASZ);
    return missing != NULL ? missing : relocate_all(module, other, DT_JMPREL, DT_PLTRELSZ);
}
