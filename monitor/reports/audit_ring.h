/* The monitor's end of the audit ring, whose protocol abi/audit_ring.h describes. The ring is mapped under
 * the private key, so the program can neither forge a record nor suppress one. In a run without reports,
 * these functions do nothing. */
#ifndef LZBOX_MONITOR_REPORTS_AUDIT_RING_H
#define LZBOX_MONITOR_REPORTS_AUDIT_RING_H

#include "abi/audit_ring.h"
#include "policy/advice.h"

/* Maps the ring. This must run at start-up, while no program shares the descriptor table. */
bool audit_ring_attach(void);

/* Returns once the supervisor has written the record. Ends the process if the supervisor is gone. */
void audit_ring_post(enum record_outcome outcome, bool refusal, struct question question, const char *rule);

/* For the tracer. The wait is short, and ends the process if the supervisor is gone. */
struct trace_ring *audit_ring_trace(void);
void audit_ring_wake(void);
void audit_ring_wait(_Atomic uint32_t *word, uint32_t value);

#endif
