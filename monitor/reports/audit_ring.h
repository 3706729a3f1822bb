/* The monitor's end of the ring. These do nothing where no reports are asked for. */
#ifndef LZBOX_MONITOR_REPORTS_AUDIT_RING_H
#define LZBOX_MONITOR_REPORTS_AUDIT_RING_H

#include "abi/audit_ring.h"
#include "policy/advice.h"

/* At start-up, while no program shares the descriptor table. */
bool audit_ring_attach(void);

/* Names the call that this thread is in, or NO_CALL. */
void audit_ring_set_call(int32_t number);

/* Returns once the keeper has written it. Ends the process if the keeper is gone. */
void audit_ring_post(enum record_outcome outcome, bool refusal, struct question question, const char *rule);

/* For the tracer. The wait is short, and ends the process if the keeper is gone. */
struct trace_ring *audit_ring_trace(void);
void audit_ring_wake(void);
void audit_ring_wait(_Atomic uint32_t *word, uint32_t value);

#endif
