#include "cli/supervisor/trace_memory.h"

#include "runtime/page.h"

#include <stdlib.h>
#include <string.h>

#define PIECES_MAX 2048

void trace_memory_add(struct trace_memory *memory, const struct trace_record *piece)
{
    if (memory->count == memory->room) {
        const size_t room = greater(2 * memory->room, 4);
        struct trace_record *pieces =
            room <= PIECES_MAX ? reallocarray(memory->pieces, room, sizeof *pieces) : NULL;
        if (pieces == NULL)
            return;
        *memory = (struct trace_memory){pieces, memory->count, room};
    }
    memory->pieces[memory->count++] = *piece;
}

/* The pieces of one buffer come in ascending order, and those from after the call come last. */
size_t trace_memory_read(const struct trace_memory *memory, bool after, void *to, uint64_t address,
                         size_t size)
{
    size_t known = 0;
    for (size_t i = 0; i < memory->count; i++) {
        const struct trace_record *piece = &memory->pieces[i];
        const uint64_t start = greater(address, piece->address);
        const uint64_t end =
            lesser(address + size, piece->address + lesser(piece->size, sizeof piece->bytes));
        if (start >= end || (piece->value != 0 && !after))
            continue;
        memcpy((uint8_t *)to + (start - address), piece->bytes + (start - piece->address), end - start);
        if (start - address <= known)
            known = greater(known, end - address);
    }
    return known;
}
