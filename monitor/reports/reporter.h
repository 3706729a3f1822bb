/* The monitor's end of the ring. These do nothing where no reports are asked for. */
#ifndef LZBOX_MONITOR_REPORTS_REPORTER_H
#define LZBOX_MONITOR_REPORTS_REPORTER_H

#include "monitor/reports/ring.h"

/* At start-up, while no program shares the descriptor table. */
bool reporter_attach(void);

/* Names the call that this thread is in, or NO_CALL. */
void reporter_set_call(int32_t number);

/* Returns once the keeper has written it. Ends the process if the keeper is gone. */
void reporter_post(enum record_outcome outcome, bool refusal, struct question question, const char *rule);

/* For the tracer. The wait is short, and ends the process if the keeper is gone. */
struct trace_ring *reporter_trace(void);
void reporter_ring_bell(void);
void reporter_wait(_Atomic uint32_t *word, uint32_t value);

#endif
