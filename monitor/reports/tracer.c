/* Writes trace records into the ring. abi/trace_ring.h has the protocol. */
#include "monitor/reports/tracer.h"

#include "abi/hooks.h"
#include "gate/program.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "monitor/reports/audit_ring.h"
#include "runtime/string.h"

#include <time.h>

#define BELL_EVERY (TRACE_SLOTS / 4)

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
    if (settings.hooks->timed && kind != TRACE_BYTES)
        AS_MONITOR(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    record->kind = (uint16_t)kind;
    record->value = value;
    record->pid = task_self()->pid;
    record->tid = task_self()->tid;
    record->time = now.tv_sec * 1000000000 + now.tv_nsec;
    while (!try_post(audit_ring_trace(), record))
        continue;
}

/* A string is sent with its NUL, if that is within `size` bytes. */
static void send_bytes(uint32_t index, uint64_t address, uint64_t size, bool is_string)
{
    struct trace_record record = {0};
    for (uint64_t done = 0; done < size; done += TRACE_DATA) {
        const size_t count = program_read(record.bytes, address + done, lesser(size - done, TRACE_DATA));
        const uint8_t *end = is_string ? memchr(record.bytes, '\0', count) : NULL;
        record.size = (uint16_t)(end != NULL ? (size_t)(end - record.bytes) + 1 : count);
        if (count != 0)
            post(&record, TRACE_BYTES, index);
        if (end != NULL || count < TRACE_DATA)
            return;
    }
}

static void send_strings(uint32_t index, uint64_t vector)
{
    uint64_t strings[TRACE_STRINGS_MAX + 1]; /* one more shows that there are more */
    const size_t count = program_read(strings, vector, sizeof strings) / sizeof *strings;
    for (size_t i = 0; i < count && strings[i] != 0; i++) {
        struct trace_record record = {0};
        program_string((char *)record.bytes, strings[i], TRACE_DATA - 1);
        record.size = (uint16_t)(strlen((char *)record.bytes) + 1);
        post(&record, TRACE_BYTES, index);
    }
}

/* Sends the start of each buffer that the kernel reads, or with FLOW_OUT, that it has written. A domain's
 * memory stays out of the trace, which the program may be able to read. */
static void send_buffers(const struct call *call, enum flow flow, uint64_t result)
{
    for (uint32_t i = 0; i < COUNT_OF(call->arg) && thread_self()->domain == 0; i++) {
        const struct argument argument = syscall_row(call->number)->arg[i];
        const uint64_t limit = settings.hooks->trace_limits[argument.type];
        const uint64_t size = element_sizes[argument.type];
        const uint64_t room = argument.extent == EXTENT_ONE ? 1 : call->arg[argument.counter];
        const uint64_t count = argument.extent == EXTENT_FILLED ? lesser(room, result) : room;
        if (argument.flow != flow || argument.extent == EXTENT_SIZED || call->arg[i] == 0 || limit == 0)
            continue;
        if (argument.type == ARG_ARGV)
            send_strings(i, call->arg[i]);
        else
            send_bytes(i, call->arg[i], size == 0 ? limit : lesser(limit, count * size), size == 0);
    }
}

void tracer_enter(const struct call *call)
{
    struct trace_record record = {0};
    memcpy(record.arg, call->arg, sizeof record.arg);
    send_buffers(call, FLOW_IN, 0);
    post(&record, TRACE_ENTERED, call->number);
}

void tracer_leave(const struct call *call, int64_t result)
{
    struct trace_record record = {.result =
                                      result == REGISTERS_SET ? (int64_t)program_registers()->rax : result};
    if (record.result >= 0)
        send_buffers(call, FLOW_OUT, record.result);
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
