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
        audit_ring_wait(&ring->drained, round);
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

/* A domain's memory stays out of the trace, which the program may be able to read. */
static const struct capture *captures_of(const struct call *call)
{
    static const struct capture none[6];
    return thread_self()->domain == 0 ? hooks_of(settings.hooks, call->number)->capture : none;
}

void tracer_enter(const struct call *call)
{
    const struct capture *capture = captures_of(call);
    struct trace_record record = {0};
    for (uint32_t i = 0; i < COUNT_OF(call->arg); i++) {
        const uint64_t address = record.arg[i] = call->arg[i];
        const enum capture_kind kind = address != 0 ? capture[i].kind : CAPTURE_NONE;
        if (kind == CAPTURE_STRING)
            send_bytes(i, address, TRACE_STRING_MAX, true);
        else if (kind == CAPTURE_STRINGS)
            send_strings(i, address);
        else if (kind == CAPTURE_FIXED)
            send_bytes(i, address, capture[i].size, false);
        else if (kind == CAPTURE_COUNTED && i + 1 < COUNT_OF(call->arg))
            send_bytes(i, address, lesser(capture[i].size, call->arg[i + 1]), false);
    }
    post(&record, TRACE_ENTERED, call->number);
}

void tracer_leave(const struct call *call, int64_t result)
{
    const struct capture *capture = captures_of(call);
    struct trace_record record = {.result =
                                      result == REGISTERS_SET ? (int64_t)program_registers()->rax : result};
    for (uint32_t i = 0; i < COUNT_OF(call->arg) && record.result >= 0; i++) {
        const uint64_t filled = capture[i].kind == CAPTURE_FILLED ? (uint64_t)record.result : UINT64_MAX;
        if (capture[i].kind >= CAPTURE_FILLED && call->arg[i] != 0)
            send_bytes(i, call->arg[i], lesser(capture[i].size, filled), false);
    }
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
