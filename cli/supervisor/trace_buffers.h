/* Decodes what an argument of a traced call points to. What the monitor has not copied shows as an address.
 */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_BUFFERS_H
#define LZBOX_CLI_SUPERVISOR_TRACE_BUFFERS_H

#include "abi/syscall_table.h"
#include "cli/supervisor/trace_line.h"

/* `result` is negative for a call that has not returned. */
void trace_put_buffer(FILE *out, const struct traced_call *call, struct argument argument, uint64_t address,
                      int64_t result);

#endif
