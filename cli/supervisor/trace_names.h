/* The names of flags and constants in a trace. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_NAMES_H
#define LZBOX_CLI_SUPERVISOR_TRACE_NAMES_H

#include "abi/syscall_table.h"

#include <stdint.h>
#include <stdio.h>

/* For a structure, the value is its one field that has names: a file's type for ARG_STAT, and so on. */
void trace_put_named(FILE *out, enum argument_type type, uint64_t value);

void trace_put_signal(FILE *out, const char *prefix, int32_t number);

#endif
