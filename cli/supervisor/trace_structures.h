/* Decodes the kernel's structures that lead to no further memory. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_STRUCTURES_H
#define LZBOX_CLI_SUPERVISOR_TRACE_STRUCTURES_H

#include "abi/syscall_table.h"

#include <stdio.h>

/* Fields beyond `size` count as 0. */
void trace_put_structure(FILE *out, enum argument_type type, const void *bytes, size_t size);

#endif
