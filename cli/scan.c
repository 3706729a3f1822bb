#include "cli/scan.h"

#include "runtime/page.h"
#include "scanner/fixup.h"
#include "scanner/function.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/platform/x86.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t read_file(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    size_t done = 0;
    for (ssize_t count = 1; done < size && count > 0; done += count > 0 ? count : 0)
        count = pread((int)self->source, (uint8_t *)buffer + done, size - done, (off_t)(position + done));
    return done;
}

/* In whole pages, as it would be mapped. */
static bool scan_segment(const char *name, const struct elf_file *elf, const Elf64_Phdr *segment,
                         uint64_t file_size)
{
    const uint64_t offset = page_down(segment->p_offset);
    const uint64_t wanted =
        lesser(page_up(segment->p_offset + segment->p_filesz), greater(file_size, offset)) - offset;
    const uint64_t base = page_down(segment->p_vaddr);
    uint8_t *bytes = malloc(wanted + 1);
    if (bytes == NULL)
        return false;
    const size_t size = read_file(elf->file, offset, bytes, wanted);
    struct function_tables tables = {0};
    struct elf_memory memory;
    function_tables_find(elf, 0, &tables);
    elf_memory_init(&memory, elf, 0);
    struct banned_hit hit;
    for (size_t from = 0; banned_find(bytes, size, from, CPU_FEATURE_ACTIVE(AVX2), &hit);
         from = hit.opcode + 1) {
        struct fixup fixup;
        fixup_choose(&memory.reader, function_start(&tables, &memory.reader, base + hit.start), base, &hit,
                     &fixup);
        printf("%s: offset 0x%" PRIx64 ": %s: %s\n", name, offset + hit.start, banned_name(hit.kind),
               fixup_name(&fixup));
    }
    free(bytes);
    return size == wanted;
}

/* Returns NULL, or what is wrong. */
static const char *scan_file(const char *name, int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return strerror(errno);
    const struct reader file = {read_file, fd};
    struct elf_file elf;
    if (!S_ISREG(status.st_mode) || !elf_parse(&file, &elf))
        return "not an x86-64 program or library";
    for (const Elf64_Phdr *segment = elf.segments; segment < elf.segments + elf.header.e_phnum; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0 &&
            !scan_segment(name, &elf, segment, status.st_size))
            return "its code cannot be read";
    return NULL;
}

bool scan_files(struct context *context, char *const *paths)
{
    bool complete = true;
    for (; *paths != NULL; paths++) {
        const char *name = printable(context, *paths);
        const int fd = open(*paths, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        const char *problem = scan_file(name, fd);
        if (problem != NULL)
            fprintf(stderr, "lzbox: cannot scan %s: %s\n", name, problem);
        complete &= problem == NULL;
        if (fd >= 0)
            close(fd);
    }
    return complete;
}
