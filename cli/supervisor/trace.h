/* --trace: joins the records of each thread into lines, and counts them for the summary. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_H
#define LZBOX_CLI_SUPERVISOR_TRACE_H

#include "abi/trace_ring.h"
#include "cli/base/context.h"

#include <sys/types.h>

struct trace;

struct trace *trace_open(struct context *context, int fd, bool lines, bool summary);

void trace_take(struct trace *trace, const struct trace_record *record);

/* The supervisor has reaped this process, and taken all its records. */
void trace_reaped(struct trace *trace, pid_t pid, int status);

/* Call this often. It writes one line for each call that has lasted about half a second. */
void trace_show_unfinished(struct trace *trace);

/* Only the kernel can tell of a thread that was killed. Find them, take all records, then end their calls. */
void trace_find_dead(struct trace *trace);
void trace_end_dead(struct trace *trace);

/* For the calls since the last summary, if there were any. */
void trace_summarise(struct trace *trace);

/* Writes the lines so far. Ends the process if a file cannot be written. */
void trace_flush(struct trace *trace);

#endif
