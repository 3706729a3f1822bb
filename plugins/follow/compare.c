/* Holds a reader's call against the leader's. The command words the report, and ends the reader's other
 * processes. */
#include "follow.h"

#include <sys/epoll.h>

#define EXIT_DIVERGED 125
#define LEAD_IN 16 /* how much of an excerpt comes before the first byte that differs */

struct reading {
    struct message *message;
    const struct lz_call *call;
    struct lz_item item; /* the leader's next buffer; its size is 0 if there is none */
};

void diverge(const struct message *message, uint32_t number, struct lz_divergence divergence)
{
    uint32_t state = LZ_FOLLOWING;
    if (atomic_compare_exchange_strong(&reader->state, &state, LZ_DIVERGING)) {
        divergence.fault = message->thread->fault;
        divergence.pid = message->header.pid;
        divergence.number[0] = message->header.number;
        divergence.number[1] = number;
        reader->divergence = divergence;
        reader->state = LZ_DIVERGED;
    }
    lz_exit(EXIT_DIVERGED);
}

void compare_step(const struct message *message, enum lz_message kind, uint32_t number)
{
    if (message->header.message != kind || message->header.number != (uint16_t)number)
        diverge(message, number,
                (struct lz_divergence){LZ_OTHER_STEP, .value = {message->header.message, kind}});
}

static void next_item(struct reading *reading)
{
    if (!ring_get(reading->message, &reading->item, sizeof reading->item))
        reading->item = (struct lz_item){0};
}

static _Noreturn void sizes_differ(const struct reading *reading, uint32_t index, uint64_t size)
{
    diverge(reading->message, reading->call->number,
            (struct lz_divergence){LZ_OTHER_SIZE, index, .value = {reading->item.size, size}});
}

static _Noreturn void bytes_differ(const struct reading *reading, uint64_t offset, const uint8_t *leaders,
                                   const uint8_t *own, uint64_t size)
{
    uint64_t first = 0;
    while (leaders[first] == own[first] && first + 1 < size)
        first++;
    const uint64_t from = first - lesser(first, LEAD_IN);
    struct lz_divergence divergence = {LZ_OTHER_BYTES, reading->item.index, .value = {offset + first},
                                       .length = (uint32_t)lesser(size - from, LZ_EXCERPT)};
    memcpy(divergence.excerpt[0], leaders + from, divergence.length);
    memcpy(divergence.excerpt[1], own + from, divergence.length);
    diverge(reading->message, reading->call->number, divergence);
}

/* The data of an event is often an address, so the two are paired and not compared. */
static void compare_event(struct reading *reading, const struct lz_buffer *buffer)
{
    struct epoll_event leaders = {0};
    struct epoll_event own = {0};
    ring_get(reading->message, &leaders, sizeof leaders);
    lz_read(&own, buffer->address, sizeof own);
    if ((int32_t)reading->call->arg[1] == EPOLL_CTL_DEL)
        return;
    if (leaders.events != own.events)
        bytes_differ(reading, 0, (const uint8_t *)&leaders, (const uint8_t *)&own, sizeof own.events);
    epoll_learn(leaders.data.u64, own.data.u64);
}

static void compare_bytes(struct reading *reading, uint64_t address, uint64_t size)
{
    uint8_t own[PAGE_SIZE];
    for (uint64_t done = 0, part; (part = lesser(size - done, sizeof own)) != 0; done += part) {
        const uint8_t *leaders = ring_next(reading->message, &part);
        if (leaders == NULL)
            sizes_differ(reading, reading->item.index, size);
        if (!lz_read(own, address + done, part))
            memset(own, 0, part);
        if (memcmp(leaders, own, part) != 0)
            bytes_differ(reading, done, leaders, own, part);
    }
}

static bool compare_input(void *context, const struct lz_buffer *buffer)
{
    struct reading *reading = context;
    const uint64_t size = calls_input_size(reading->call, buffer);
    if (size == 0)
        return true;
    if (reading->call->number == SYS_epoll_ctl && reading->item.size == size)
        compare_event(reading, buffer);
    else
        compare_bytes(reading, buffer->address, lesser(size, reading->item.size));
    if (size != reading->item.size)
        sizes_differ(reading, buffer->index, size);
    next_item(reading);
    return true;
}

static void compare_arguments(const struct reading *reading, const uint64_t leaders[6], bool only_descriptors)
{
    const struct lz_call *call = reading->call;
    uint64_t own[6];
    calls_arguments(call, own);
    for (uint32_t i = 0; i < 6; i++)
        if (leaders[i] != own[i] && (!only_descriptors || lz_argument_kind(call->number, i) == LZ_FD))
            diverge(reading->message, call->number,
                    (struct lz_divergence){LZ_OTHER_ARGUMENT, i, .value = {leaders[i], own[i]}});
}

/* Bytes come before lengths, since they tell the user more. */
void compare_call(struct message *message, const struct lz_call *call)
{
    struct reading reading = {message, call, {0}};
    uint64_t leaders[6] = {0};
    compare_step(message, LZ_MESSAGE_CALL, call->number);
    ring_get(message, leaders, sizeof leaders);
    compare_arguments(&reading, leaders, true);
    next_item(&reading);
    lz_buffers_in(call, compare_input, &reading);
    compare_arguments(&reading, leaders, false);
    if (reading.item.size != 0)
        sizes_differ(&reading, reading.item.index, 0);
}

/* The reader's buffer still has its whole room, where the leader's has only what the kernel put there. That
 * may be nothing, and then the leader's next buffer is of another argument or type. */
static bool store_output(void *context, const struct lz_buffer *buffer)
{
    struct reading *reading = context;
    const struct lz_item own = calls_item(buffer, reading->item.size);
    if (own.size == 0 || memcmp(&own, &reading->item, sizeof own) != 0)
        return true;
    for (uint64_t done = 0, part; (part = own.size - done) != 0; done += part) {
        const uint8_t *bytes = ring_next(reading->message, &part);
        if (own.size > buffer->size || bytes == NULL || !lz_write(buffer->address + done, bytes, part))
            sizes_differ(reading, buffer->index, own.size > buffer->size ? buffer->size : done);
    }
    next_item(reading);
    return true;
}

void compare_outputs(struct message *message, const struct lz_call *call)
{
    struct reading reading = {message, call, {0}};
    next_item(&reading);
    lz_buffers_out(call, store_output, &reading);
    if (reading.item.size != 0 && reading.item.index != FILE_INDEX)
        sizes_differ(&reading, reading.item.index, 0);
}
