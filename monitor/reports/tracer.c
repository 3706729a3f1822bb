/* Writes trace records into the ring. abi/trace_ring.h has the protocol. */
#include "monitor/reports/tracer.h"

#include "abi/buffers.h"
#include "abi/hooks.h"
#include "gate/program.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "monitor/reports/audit_ring.h"
#include "runtime/string.h"

#include <time.h>

#define BELL_EVERY (TRACE_SLOTS / 4)
#define BUFFERS_MAX (2 * TRACE_ELEMENTS) /* for one argument */

static bool try_post(struct trace_ring *ring, const struct trace_record *record)
{
    const uint64_t position = atomic_fetch_add(&ring->head, 1);
    if (position % BELL_EVERY == BELL_EVERY - 1)
        audit_ring_wake();
    for (uint32_t round = ring->drained; position >= ring->tail + TRACE_SLOTS; round = ring->drained) {
        audit_ring_wake();
        if (!audit_ring_wait(&ring->drained, round))
            monitor_tampered("a call cannot be traced, since the supervisor is gone");
    }
    struct trace_slot *slot = &ring->slots[position % TRACE_SLOTS];
    uint64_t free = slot_state(SLOT_FREE, position / TRACE_SLOTS);
    uint64_t writing = slot_state(SLOT_WRITING, (uint32_t)record->tid);
    if (!atomic_compare_exchange_strong(&slot->state, &free, writing))
        return false;
    slot->record = *record;
    if (atomic_compare_exchange_strong(&slot->state, &writing, slot_state(SLOT_DONE, 0)))
        return true;
    slot->state = slot_state(SLOT_RELEASED, 0);
    return false;
}

static void post(struct trace_record *record, enum trace_kind kind, uint32_t value)
{
    struct timespec now = {0};
    if (settings.hooks->timed && kind != TRACE_BYTES &&
        AS_MONITOR(SYS_clock_gettime, CLOCK_MONOTONIC, &now) == 0)
        record->time = now.tv_sec * 1000000000 + now.tv_nsec;
    record->kind = (uint16_t)kind;
    record->value = value;
    record->pid = task_self()->pid;
    record->tid = task_self()->tid;
    while (!try_post(audit_ring_trace(), record))
        continue;
}

struct sending {
    bool after;
    uint8_t sent[ARGUMENT_COUNT]; /* how many buffers of each argument */
};

static bool send_buffer(void *context, struct buffer buffer)
{
    struct sending *sending = context;
    const uint64_t end = buffer.address + lesser(buffer.size, settings.hooks->trace_limits[buffer.type]);
    struct trace_record record = {.address = buffer.address};
    for (; record.address < end; record.address += TRACE_DATA) {
        record.size =
            (uint16_t)program_read(record.bytes, record.address, lesser(end - record.address, TRACE_DATA));
        if (record.size == 0)
            break;
        post(&record, TRACE_BYTES, sending->after);
    }
    return end != buffer.address && ++sending->sent[buffer.index] < BUFFERS_MAX;
}

/* Sends the start of each buffer that the kernel will read, or if there is a result, that it has written. A
 * domain's memory stays out of the trace, which the program may be able to read. */
static void send_buffers(const struct call *call, const int64_t *result)
{
    if (!settings.hooks->copying || thread_self()->domain != 0)
        return;
    struct buffer_rooms rooms;
    struct sending sending = {.after = result != NULL};
    const struct buffer_walk walk = {call->number, call->arg, &rooms, program_read, send_buffer, &sending};
    if (result == NULL) {
        buffers_in(&walk);
    } else {
        memset(&rooms, UINT8_MAX, sizeof rooms); /* the supervisor cuts an address to its room */
        buffers_out(&walk, *result);
    }
}

void tracer_enter(const struct call *call)
{
    struct trace_record record = {0};
    memcpy(record.arg, call->arg, sizeof record.arg);
    send_buffers(call, NULL);
    post(&record, TRACE_ENTERED, call->number);
}

void tracer_leave(const struct call *call, int64_t result)
{
    struct trace_record record = {.result =
                                      result == REGISTERS_SET ? (int64_t)program_registers()->rax : result};
    /* clone leaves all signals blocked, so a fault on the program's memory could not be caught. */
    if ((syscall_row(call->number)->flags & STARTS_TASK) == 0)
        send_buffers(call, &record.result);
    post(&record, result == INTERRUPTED ? TRACE_INTERRUPTED : TRACE_LEFT, call->number);
}

void tracer_note(enum trace_kind kind, int32_t value)
{
    if (settings.hooks != NULL && settings.hooks->tracing)
        post(&(struct trace_record){0}, kind, (uint32_t)value);
}

void tracer_signal(const siginfo_t *info)
{
    if (settings.hooks == NULL || !settings.hooks->tracing)
        return;
    struct trace_record record = {0};
    memcpy(record.bytes, info, sizeof record.bytes);
    post(&record, TRACE_SIGNAL, (uint32_t)info->si_signo);
}
