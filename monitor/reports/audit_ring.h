/* The monitor's end of the audit ring, whose protocol abi/audit_ring.h describes. The ring is mapped under
 * the private key, so the program can neither forge a record nor suppress one.  */
#ifndef LZBOX_MONITOR_REPORTS_AUDIT_RING_H
#define LZBOX_MONITOR_REPORTS_AUDIT_RING_H

#include "abi/audit_ring.h"
#include "policy/advice.h"

/* Maps the ring. This must run at start-up, while no program shares the descriptor table. */
bool audit_ring_attach(void);

/* Likewise maps one of the supervisor's shared files under the private key. The ring is number 0. */
bool audit_ring_map(uint8_t index, uint64_t address, uint64_t size);

/* Sends a request of at most REQUEST_SIZE bytes, and waits for the answer, which also replaces those bytes.
 * Returns -EPIPE if there is no supervisor. It needs no descriptor and takes no lock. */
int64_t audit_ring_ask(enum request_kind kind, void *bytes, size_t size);

/* Fills in the process and the call, and sends the record, by the ring or else as a datagram. Returns the
 * enum record_answer. */
int64_t audit_ring_post(struct record *record);

/* For the tracer. The wait is short, and returns false if the supervisor is gone. */
struct trace_ring *audit_ring_trace(void);
void audit_ring_wake(void);
bool audit_ring_wait(_Atomic uint32_t *word, uint32_t value);

#endif
