/* Raw trace records, on their way from all monitors of a sandbox to the supervisor. Nobody waits unless the
 * ring is full.
 *
 * A writer draws a position from `head`, and takes its slot from FREE through WRITING to DONE, each tagged
 * with the position's lap. A writer may be stopped or killed at any point, so the supervisor may pass over a
 * slot that is not DONE. The writer then fails its next exchange, and draws again. A slot that was passed
 * over while it was being written is REVOKED, and stays out of use until its writer has let go or died. */
#ifndef LZBOX_ABI_TRACE_RING_H
#define LZBOX_ABI_TRACE_RING_H

#include <stdatomic.h>
#include <stdint.h>

#define TRACE_SLOTS 16384
#define TRACE_DATA 96
#define TRACE_STRING_MAX 4096
#define TRACE_ELEMENTS 32 /* that are shown of an array */

enum trace_kind {
    TRACE_BYTES, /* memory, for the thread's next ENTERED, or if `value` is 1, for its next LEFT */
    TRACE_ENTERED,
    TRACE_LEFT,
    TRACE_INTERRUPTED, /* the call will be entered again */
    TRACE_STARTED,     /* a new program */
    TRACE_SIGNAL,
    TRACE_THREAD_EXITED,
    TRACE_EXITED,
};

struct trace_record {
    uint16_t kind, size; /* an enum trace_kind, and how many of `bytes` are in use */
    int32_t pid, tid;
    uint32_t value; /* the call's number, a signal or an exit status */
    union {
        uint64_t time;    /* in nanoseconds; 0 unless a summary is wanted */
        uint64_t address; /* of `bytes` */
    };
    union {
        uint64_t arg[6];
        int64_t result;
        uint8_t bytes[TRACE_DATA]; /* also the head of a siginfo_t */
    };
};

/* The low half of a state is a phase. The high half is the lap, or in WRITING and REVOKED the writer's tid.
 */
enum trace_phase { SLOT_FREE, SLOT_WRITING, SLOT_DONE, SLOT_REVOKED, SLOT_RELEASED };

static inline uint64_t slot_state(enum trace_phase phase, uint64_t tag)
{
    return tag << 32 | phase;
}

struct trace_slot {
    _Atomic uint64_t state;
    struct trace_record record;
};

struct trace_ring {
    _Alignas(128) _Atomic uint64_t head; /* the next position to draw */
    _Alignas(128) _Atomic uint64_t tail; /* the next to read; only the supervisor writes it */
    _Atomic uint32_t drained;            /* a futex, which counts the supervisor's rounds */
    _Alignas(128) struct trace_slot slots[TRACE_SLOTS];
};

#endif
