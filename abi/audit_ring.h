/* The memory that all monitors of a sandbox share with the supervisor, and the requests that pass through it.
 *
 * A monitor takes a free slot, fills it, waits until the supervisor has answered, and frees the slot. So the
 * program learns the outcome of a denied call only once its line is written, and a full ring makes it wait.
 * Slots do not depend on each other: a writer that is killed halfway holds up nobody, and the supervisor
 * takes its slot back. */
#ifndef LZBOX_ABI_AUDIT_RING_H
#define LZBOX_ABI_AUDIT_RING_H

#include "abi/domain_table.h"
#include "abi/operation.h"
#include "abi/syscall_table.h"
#include "abi/trace_ring.h"

#include <stdbool.h>

#define RING_SLOTS 16
#define NO_CALL (-1)

/* The supervisor listens on an abstract socket with this prefix. The program may use no such name. */
#define RENDEZVOUS_PREFIX "lzbox-reports-"

struct rendezvous {
    char name[48]; /* empty if there is no supervisor */
    /* Each monitor fetches the ring when it starts. Without a ring, a record goes to the socket itself, after
     * the knock, in one datagram. The program could disturb that, so it serves only for messages. */
    bool has_ring;
    uint8_t knock[16];  /* the secret with which a monitor asks for the ring */
    uint8_t answer[16]; /* the secret that comes back with the ring */
};

/* Each kind but the first is answered by a service; see cli/supervisor/service.h. */
enum request_kind {
    REQUEST_RECORD,  /* a struct record, up to the end of its target; the answer is an enum record_answer */
    REQUEST_PLUGIN,  /* a struct plugin_request */
    REQUEST_NETWORK, /* a struct network_request; the answer is an enum network_answer */
};

enum record_outcome {
    OUTCOME_DENIED,
    OUTCOME_PERMITTED,
    OUTCOME_KILLED,
    /* The monitor allowed the call, and the kernel gave `error`. The target holds the call's paths, each with
     * its NUL, or its socket address. */
    OUTCOME_RETURNED,
};

enum record_answer {
    RECORD_LOST = -1, /* its audit line could not be written; any negative answer means this */
    RECORD_TAKEN,
    RECORD_NOT_SHOWN, /* the supervisor has let go of stderr, so the message is left to the monitor */
};

struct record {
    enum record_outcome outcome;
    uint8_t refusal; /* no rule can allow it: `op` is unused, `target` says what it was, and `rule` why not */
    uint8_t quiet;   /* the profile wants no message for it, and no place in the summary */
    uint8_t own_rules; /* the domain's own rules have decided it, and not the program's */
    enum operation op;
    int32_t pid, tid;
    int32_t call;  /* its number, or NO_CALL */
    int32_t error; /* for OUTCOME_RETURNED: an errno, or 0 */
    uint64_t arg[4];
    char program[16];
    char domain[DOMAIN_NAME_SIZE]; /* empty for a call of the program */
    char rule[1024];               /* empty if one is lacking */
    uint32_t length;               /* of the target */
    char target[NAME_SIZE];
};

#define REQUEST_SIZE sizeof(struct record)

struct slot {
    _Atomic int32_t writer; /* the thread that has the slot, or 0 */
    _Atomic uint32_t
        turn; /* odd while the fields below are the supervisor's, and else they are the writer's */
    uint32_t kind, size;
    int64_t answer;
    uint8_t bytes[REQUEST_SIZE];
};

struct ring {
    /* This is a robust futex, so the kernel sets FUTEX_OWNER_DIED in it when the supervisor ends. */
    _Atomic uint32_t supervisor;
    _Atomic uint32_t bell; /* a futex that monitors increment to wake the supervisor */
    struct slot slots[RING_SLOTS];
    struct trace_ring trace; /* no page of it is touched unless there is a trace */
};

#endif
