/* The text of a trace. Under --no-mpk the program can write what this reads, so no value is trusted. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_LINE_H
#define LZBOX_CLI_SUPERVISOR_TRACE_LINE_H

#include "cli/supervisor/trace_memory.h"

#include <stdbool.h>
#include <stdio.h>

#define ERRNO_MAX 4095

struct traced_call {
    uint32_t number;
    uint64_t arg[6];
    struct trace_memory memory;
};

/* Each writes the rest of a line, after the thread's id. `result` is NULL for a call that did not return. */
void trace_put_call(FILE *out, const struct traced_call *call, const int64_t *result);
void trace_put_unfinished(FILE *out, const struct traced_call *call);
void trace_put_delivery(FILE *out, const struct trace_record *record);

/* The name, or syscall_0x1ff. */
void trace_put_name(FILE *out, uint32_t number);

#endif
