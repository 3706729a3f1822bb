/* The monitor's half of --trace: it copies raw arguments into the ring, and the supervisor decodes them.
 *
 * Buffers are read under the program's PKRU, so the trace shows nothing that the program could not read.
 * These functions may wait for room in the ring, so the caller holds no lock. */
#ifndef LZBOX_MONITOR_REPORTS_TRACER_H
#define LZBOX_MONITOR_REPORTS_TRACER_H

#include "abi/trace_ring.h"
#include "monitor/core/call.h"

#include <signal.h>

/* Around a call that is traced. `result` is as from a handler. */
void tracer_enter(const struct call *call);
void tracer_leave(const struct call *call, int64_t result);

/* These do nothing if there is no trace. */
void tracer_note(enum trace_kind kind, int32_t value);
void tracer_signal(const siginfo_t *info);

#endif
