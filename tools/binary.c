#include "tools/binary.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

static void *allocate(size_t size)
{
    void *memory = calloc(size + 1, 1);
    if (memory == NULL)
        err(EXIT_FAILURE, "calloc");
    return memory;
}

static void read_file(struct binary *binary)
{
    struct stat status;
    FILE *file = fopen(binary->path, "rb");

    if (file == NULL || fstat(fileno(file), &status) != 0)
        err(EXIT_FAILURE, "%s", binary->path);
    binary->size = (size_t)status.st_size;
    binary->bytes = allocate(binary->size);
    if (fread(binary->bytes, 1, binary->size, file) != binary->size)
        err(EXIT_FAILURE, "%s", binary->path);
    fclose(file);
}

static size_t read_bytes(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    const struct binary *binary = (const struct binary *)(uintptr_t)self->source;
    if (position >= binary->size)
        return 0;
    size = MIN(size, binary->size - position);
    memcpy(buffer, binary->bytes + position, size);
    return size;
}

static bool is_code(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

static void map_code(struct binary *binary)
{
    const struct elf_file *elf = &binary->elf;
    uint64_t low = elf->high;
    uint64_t high = 0;

    for (size_t i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (is_code(segment)) {
            low = MIN(low, segment->p_vaddr - segment->p_vaddr % ELF_PAGE_SIZE);
            high = MAX(high, roundup(segment->p_vaddr + segment->p_filesz, ELF_PAGE_SIZE));
        }
    }
    binary->code_address = low;
    binary->code_size = high > low ? high - low : 0;
    binary->code = allocate(binary->code_size);

    for (size_t i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (!is_code(segment))
            continue;
        const uint64_t lead = segment->p_vaddr % ELF_PAGE_SIZE;
        const uint64_t needed = lead + segment->p_filesz;
        if (read_bytes(&binary->reader, segment->p_offset - lead,
                       binary->code + (segment->p_vaddr - lead - low),
                       roundup(needed, ELF_PAGE_SIZE)) < needed)
            errx(EXIT_FAILURE, "%s: is truncated", binary->path);
    }
}

static const void *part(const struct binary *binary, uint64_t offset, uint64_t size, size_t alignment)
{
    if (offset > binary->size || size > binary->size - offset || offset % alignment != 0)
        errx(EXIT_FAILURE, "%s: has a malformed section", binary->path);
    return binary->bytes + offset;
}

static void find_symbols(struct binary *binary)
{
    const size_t count = binary->elf.header.e_shnum;

    binary->sections =
        part(binary, binary->elf.header.e_shoff, count * sizeof(Elf64_Shdr), _Alignof(Elf64_Shdr));
    for (size_t i = 0; i < count; i++) {
        const Elf64_Shdr *table = &binary->sections[i];
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= count)
            continue;
        const Elf64_Shdr *names = &binary->sections[table->sh_link];
        binary->symbols = part(binary, table->sh_offset, table->sh_size, _Alignof(Elf64_Sym));
        binary->symbol_count = table->sh_size / sizeof(Elf64_Sym);
        binary->names = part(binary, names->sh_offset, names->sh_size, 1);
        binary->names_size = names->sh_size;
    }
}

void binary_open(struct binary *binary, const char *path)
{
    *binary = (struct binary){.path = path, .reader = {read_bytes, (uintptr_t)binary}};
    read_file(binary);
    if (!elf_parse(&binary->reader, &binary->elf))
        errx(EXIT_FAILURE, "%s: is not an x86-64 program or library", path);
    map_code(binary);
    find_symbols(binary);
}

void binary_close(struct binary *binary)
{
    free(binary->code);
    free(binary->bytes);
}

uint8_t binary_byte(const struct binary *binary, uint64_t address)
{
    const uint64_t offset = address - binary->code_address;
    return offset < binary->code_size ? binary->code[offset] : 0;
}

/* The byte that `allocate` adds after the file ends a name that lacks an end of its own. */
const char *binary_name(const struct binary *binary, const Elf64_Sym *symbol)
{
    return symbol->st_name < binary->names_size ? binary->names + symbol->st_name : "";
}

size_t binary_find(const struct binary *binary, const char *name, uint64_t *address)
{
    size_t count = 0;

    for (size_t i = 0; i < binary->symbol_count; i++) {
        const Elf64_Sym *symbol = &binary->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(binary_name(binary, symbol), name) == 0) {
            *address = symbol->st_value;
            count++;
        }
    }
    return count;
}

static bool is_in_section(const struct binary *binary, const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < binary->elf.header.e_shnum;
}

const Elf64_Sym *binary_symbol_before(const struct binary *binary, uint64_t address)
{
    const Elf64_Sym *best = NULL;

    for (size_t i = 0; i < binary->symbol_count; i++) {
        const Elf64_Sym *symbol = &binary->symbols[i];
        if (is_in_section(binary, symbol) && binary_name(binary, symbol)[0] != '\0' &&
            symbol->st_value <= address && (best == NULL || symbol->st_value > best->st_value))
            best = symbol;
    }
    return best;
}

uint64_t binary_function_end(const struct binary *binary, const Elf64_Sym *function)
{
    if (function->st_size != 0 || !is_in_section(binary, function))
        return function->st_value + function->st_size;

    const Elf64_Shdr *section = &binary->sections[function->st_shndx];
    uint64_t end = section->sh_addr + section->sh_size;
    for (size_t i = 0; i < binary->symbol_count; i++) {
        const Elf64_Sym *other = &binary->symbols[i];
        if (binary_is_function(other) && other->st_value > function->st_value)
            end = MIN(end, other->st_value);
    }
    return end;
}
