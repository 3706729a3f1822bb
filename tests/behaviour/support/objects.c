#include "tests/behaviour/support/objects.h"

#include <link.h>
#include <stddef.h>

enum { MOST_SEGMENTS = 32 };

static struct {
    uintptr_t start, size;
} segments[MOST_SEGMENTS];
static int segment_count;

static int note_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const Elf64_Phdr *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum;
         header++) {
        if (header->p_type == PT_LOAD && header->p_flags & PF_X && segment_count < MOST_SEGMENTS) {
            segments[segment_count].start = object->dlpi_addr + header->p_vaddr;
            segments[segment_count++].size = header->p_memsz;
        }
    }
    return 0;
}

/* Ahead of time, because the question is asked in handlers and dl_iterate_phdr takes a lock. */
__attribute__((constructor)) static void note_objects(void)
{
    dl_iterate_phdr(note_object, NULL);
}

bool is_own_code(uintptr_t address)
{
    for (int i = 0; i < segment_count; i++)
        if (address - segments[i].start < segments[i].size)
            return true;
    return false;
}
