/* The names of flags and constants in a trace. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_NAMES_H
#define LZBOX_CLI_SUPERVISOR_TRACE_NAMES_H

#include <stdint.h>
#include <stdio.h>

/* `letter` is one of signature.h. For 'S' the value is a file's type. */
void trace_put_named(FILE *out, char letter, uint32_t value);

void trace_put_signal(FILE *out, const char *prefix, int32_t number);

#endif
