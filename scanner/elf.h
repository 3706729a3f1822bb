/* The headers of an x86-64 ELF file, checked once so that users need not. */
#ifndef LZBOX_SCANNER_ELF_H
#define LZBOX_SCANNER_ELF_H

#include "scanner/reader.h"

#include <elf.h>

#define ELF_MAX_SEGMENTS 73 /* one page of program headers */
#define ELF_PAGE_SIZE UINT64_C(4096)
#define ELF_ADDRESS_END (UINT64_C(1) << 47)

struct elf_file {
    const struct reader *file; /* by file offset */
    Elf64_Ehdr header;
    Elf64_Phdr segments[ELF_MAX_SEGMENTS];
    uint64_t low, high; /* the page-aligned span of the PT_LOAD segments, as linked */
};

/* False unless this is an ET_EXEC or ET_DYN file for x86-64 with a PT_LOAD segment, in which every PT_LOAD
 * has p_filesz <= p_memsz, an offset congruent to its address modulo the page size, no sum that overflows,
 * and an end below 2^47. */
bool elf_parse(const struct reader *file, struct elf_file *elf);

/* Whether the file is an i386 or x32 program. The fields that tell lie at the same offsets in both classes.
 */
bool elf_is_32_bit(const Elf64_Ehdr *header);

/* The first segment of that type, or NULL. */
const Elf64_Phdr *elf_segment(const struct elf_file *elf, uint32_t type);

/* Copies PT_INTERP's path into `path`. Returns its length, 0 if there is none, or the negative errno that
 * execve gives. */
int32_t elf_interpreter(const struct elf_file *elf, char *path, size_t size);

/* The linked address of the page at file offset `offset`, by the executable PT_LOAD segment that maps it. */
bool elf_code_address(const struct elf_file *elf, uint64_t offset, uint64_t *address);

/* Reads the file by linked address plus `bias`, as if it were loaded there. */
struct elf_memory {
    struct reader reader;
    const struct elf_file *elf;
    uint64_t bias;
};
void elf_memory_init(struct elf_memory *memory, const struct elf_file *elf, uint64_t bias);

#endif
