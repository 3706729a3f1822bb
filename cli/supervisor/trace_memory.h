/* The pieces of the program's memory that the monitor has copied for one traced call. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_MEMORY_H
#define LZBOX_CLI_SUPERVISOR_TRACE_MEMORY_H

#include "abi/trace_ring.h"

#include <stdbool.h>
#include <stddef.h>

struct trace_memory {
    struct trace_record *pieces; /* of the kind TRACE_BYTES, in the order in which they came */
    size_t count, room;
};

/* A piece for which there is no room is left out, and its buffer then shows as an address. */
void trace_memory_add(struct trace_memory *memory, const struct trace_record *piece);

/* Reads the memory as it was before the call, or with `after`, as the call left it. Returns how many of the
 * first `size` bytes are known. */
size_t trace_memory_read(const struct trace_memory *memory, bool after, void *to, uint64_t address,
                         size_t size);

#endif
