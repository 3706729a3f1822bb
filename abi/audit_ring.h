/* The memory that all monitors of a sandbox share with the supervisor, which writes the reports.
 *
 * A writer takes a free slot, fills it, and waits until the supervisor has dealt with it. So the program
 * learns the outcome of a call only once its line is written, and a full ring makes it wait. Slots do not
 * depend on each other: a writer that is killed halfway holds up nobody, and the supervisor takes its slot
 * back. */
#ifndef LZBOX_ABI_AUDIT_RING_H
#define LZBOX_ABI_AUDIT_RING_H

#include "abi/operation.h"
#include "abi/trace_ring.h"

#include <stdbool.h>

#define RING_SLOTS 16
#define NO_CALL (-1)

/* The supervisor hands the ring out on an abstract socket with this prefix. The program may use no such name.
 */
#define RENDEZVOUS_PREFIX "lzbox-reports-"

struct rendezvous {
    char name[48];      /* empty if no reports are asked for */
    uint8_t knock[16];  /* what a monitor sends */
    uint8_t answer[16]; /* what comes back with the ring */
};

enum record_outcome { OUTCOME_DENIED, OUTCOME_PERMITTED, OUTCOME_KILLED };

struct record {
    enum record_outcome outcome;
    bool refusal; /* no rule can allow it: `op` is unused, `target` says what it was, and `rule` why not */
    enum operation op;
    int32_t pid, call;
    uint64_t arg[4]; /* for --learn. They may be a domain's or a plugin's, so no report shows them. */
    char program[16];
    char rule[1024]; /* empty if one is lacking */
    uint32_t length;
    char target[NAME_SIZE];
};

struct slot {
    _Atomic int32_t writer; /* the thread that has the slot, or 0; only the supervisor clears it */
    _Atomic uint32_t turn;  /* odd from when the record is complete until the supervisor is done with it */
    struct record record;
};

struct ring {
    _Atomic uint32_t
        supervisor; /* a robust futex, so the kernel sets FUTEX_OWNER_DIED when the supervisor ends */
    _Atomic uint32_t bell;
    struct slot slots[RING_SLOTS];
    struct trace_ring trace; /* no page of it is touched unless there is a trace */
};

#endif
