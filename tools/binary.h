/* An ELF file that the build made: its executable pages and its symbols. A file that cannot be read ends the
 * program with one line and status 1. */
#ifndef LZBOX_TOOLS_BINARY_H
#define LZBOX_TOOLS_BINARY_H

#include "scanner/elf.h"

struct binary {
    const char *path;
    uint8_t *bytes;
    size_t size;
    struct reader reader;
    struct elf_file elf;

    /* From the first executable page to the last, whole, as they are mapped. Other pages between are zero. */
    uint8_t *code;
    uint64_t code_address;
    size_t code_size;

    const Elf64_Shdr *sections;
    const Elf64_Sym *symbols; /* none if the file is stripped */
    size_t symbol_count;
    const char *names;
    size_t names_size;
};

void binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

/* The executable byte at `address`, or 0. */
uint8_t binary_byte(const struct binary *binary, uint64_t address);

const char *binary_name(const struct binary *binary, const Elf64_Sym *symbol);

/* Returns how many defined symbols have that name, and the address of one of them. */
size_t binary_find(const struct binary *binary, const char *name, uint64_t *address);

/* The nearest symbol at or below `address`, or NULL. */
const Elf64_Sym *binary_symbol_before(const struct binary *binary, uint64_t address);

/* A function that declares no size runs to the next function, or to the end of its section. */
uint64_t binary_function_end(const struct binary *binary, const Elf64_Sym *function);

static inline bool binary_is_function(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

#endif
