/* Numbers, addresses and strings, as a trace writes them. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_TEXT_H
#define LZBOX_CLI_SUPERVISOR_TRACE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

void trace_put_decimal(FILE *out, uint64_t value);
void trace_put_signed(FILE *out, int64_t value);
void trace_put_pointer(FILE *out, uint64_t value);

/* Only printable ASCII gets out, so the program can neither break a line nor drive a terminal. `cut` says
 * that there were more bytes. */
void trace_put_quoted(FILE *out, const void *text, size_t size, bool cut);

#endif
