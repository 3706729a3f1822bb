/* The supervisor's end of the trace ring. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_DRAIN_H
#define LZBOX_CLI_SUPERVISOR_TRACE_DRAIN_H

#include "abi/trace_ring.h"

#include <stdbool.h>

typedef void record_taker(void *data, const struct trace_record *record);

/* Takes records in order, up to the first that is not complete; or with `all` past those, whose writers will
 * then try again. Returns whether it has moved on. */
bool trace_drain(struct trace_ring *ring, bool all, record_taker *take, void *data);

#endif
