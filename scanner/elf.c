/* Checks ELF headers as the kernel does, and reads a file by the addresses that it would have in memory. */
#include "scanner/elf.h"

#include "runtime/page.h"
#include "runtime/string.h"

#include <errno.h>

#define INTERPRETER_MAX 4096 /* the kernel's limit, PATH_MAX */

/* Like the kernel, this goes by the machine and not by the class or the byte order. */
static bool header_is_valid(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           (header->e_type == ET_EXEC || header->e_type == ET_DYN) && header->e_machine == EM_X86_64 &&
           header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phnum != 0 &&
           header->e_phnum <= ELF_MAX_SEGMENTS;
}

bool elf_is_32_bit(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS32 &&
           (header->e_machine == EM_386 || (header->e_machine == EM_X86_64 && !header_is_valid(header)));
}

static bool load_is_valid(const Elf64_Phdr *load)
{
    return load->p_filesz <= load->p_memsz && (load->p_offset - load->p_vaddr) % ELF_PAGE_SIZE == 0 &&
           load->p_vaddr < ELF_ADDRESS_END && load->p_memsz < ELF_ADDRESS_END - load->p_vaddr &&
           load->p_offset <= INT64_MAX - load->p_filesz; /* file offsets are signed */
}

bool elf_parse(const struct reader *file, struct elf_file *elf)
{
    const Elf64_Ehdr *header = &elf->header;

    elf->file = file;
    if (!reader_exact(file, 0, &elf->header, sizeof(elf->header)) || !header_is_valid(header) ||
        !reader_exact(file, header->e_phoff, elf->segments, header->e_phnum * sizeof(Elf64_Phdr)))
        return false;

    elf->low = UINT64_MAX;
    elf->high = 0;
    for (size_t i = 0; i < header->e_phnum; i++) {
        const Elf64_Phdr *load = &elf->segments[i];
        if (load->p_type != PT_LOAD)
            continue;
        if (!load_is_valid(load))
            return false;
        elf->low = lesser(elf->low, page_down(load->p_vaddr));
        elf->high = greater(elf->high, page_up(load->p_vaddr + load->p_memsz));
    }
    return elf->low != UINT64_MAX;
}

const Elf64_Phdr *elf_segment(const struct elf_file *elf, uint32_t type)
{
    for (size_t i = 0; i < elf->header.e_phnum; i++)
        if (elf->segments[i].p_type == type)
            return &elf->segments[i];
    return NULL;
}

int32_t elf_interpreter(const struct elf_file *elf, char *path, size_t size)
{
    const Elf64_Phdr *segment = elf_segment(elf, PT_INTERP);
    if (segment == NULL)
        return 0;

    const uint64_t stored = segment->p_filesz;
    if (stored < 2 || stored > lesser(size, INTERPRETER_MAX))
        return -ENOEXEC;
    if (segment->p_offset > INT64_MAX - stored)
        return -EINVAL;
    if (!reader_exact(elf->file, segment->p_offset, path, stored))
        return -EIO;
    if (path[stored - 1] != '\0' || path[0] == '\0')
        return path[stored - 1] != '\0' ? -ENOEXEC : -EACCES;
    return (int32_t)strlen(path);
}

bool elf_code_address(const struct elf_file *elf, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *load = &elf->segments[i];
        if (load->p_type == PT_LOAD && (load->p_flags & PF_X) && offset >= page_down(load->p_offset) &&
            offset < load->p_offset + load->p_filesz) {
            *address = load->p_vaddr - load->p_offset + offset;
            return true;
        }
    }
    return false;
}

/* Reads from the one segment that holds `address`. Of several, that is the last, which is mapped last. */
static size_t read_segment(const struct elf_file *elf, uint64_t address, uint8_t *buffer, size_t size)
{
    for (size_t i = elf->header.e_phnum; i-- > 0;) {
        const Elf64_Phdr *load = &elf->segments[i];
        const uint64_t offset = address - load->p_vaddr;
        if (load->p_type != PT_LOAD || offset >= load->p_memsz)
            continue;
        if (offset < load->p_filesz)
            return elf->file->read(elf->file, load->p_offset + offset, buffer,
                                   lesser(size, load->p_filesz - offset));
        const size_t zeros = lesser(size, load->p_memsz - offset);
        memset(buffer, 0, zeros);
        return zeros;
    }
    return 0;
}

static size_t read_memory(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    const struct elf_memory *memory = (const struct elf_memory *)self;
    size_t done = 0;

    while (done < size) {
        const size_t count =
            read_segment(memory->elf, position - memory->bias + done, (uint8_t *)buffer + done, size - done);
        if (count == 0)
            break;
        done += count;
    }
    return done;
}

void elf_memory_init(struct elf_memory *memory, const struct elf_file *elf, uint64_t bias)
{
    _Static_assert(offsetof(struct elf_memory, reader) == 0, "read_memory casts from the one to the other");
    *memory = (struct elf_memory){.reader = {.read = read_memory}, .elf = elf, .bias = bias};
}
