/* The names of flags and constants in a trace. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_NAMES_H
#define LZBOX_CLI_SUPERVISOR_TRACE_NAMES_H

#include "abi/syscall_table.h"

#include <stdint.h>
#include <stdio.h>

/* A type that has no names is shown in hexadecimal. For ARG_STAT the value is a file's type. */
void trace_put_named(FILE *out, enum argument_type type, uint32_t value);

void trace_put_signal(FILE *out, const char *prefix, int32_t number);

#endif
