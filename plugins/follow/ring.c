/* Writes messages into the ring, and reads them. A record counts only once `head` has passed it, so a leader
 * that is killed leaves nothing half written. The leader wakes no reader, which would cost it a system call
 * each time: a reader that has caught up looks again after a short sleep. */
#include "follow.h"

#define CONTENDED 0x80000000U /* in the lock */
#define CACHE_LINE 64
#define PREFETCH 512 /* the ring is larger than the cache */
#define FIRST_SLEEP_NS (8 * MILLISECOND)
#define LONGEST_SLEEP_NS (64 * MILLISECOND)
#define EXIT_ABANDONED 125

static const uint8_t *mapped;      /* how far this process has touched the ring; needs the lock */
static _Atomic uint32_t has_ended; /* the process has written its exit_group */

static void unlock(void)
{
    if ((atomic_exchange(&stream->lock, 0) & CONTENDED) != 0)
        lz_wake(&stream->lock);
}

/* Takes the lock over from a process that was killed with it. */
static void lock(int32_t pid)
{
    for (uint32_t seen = 0, mine = (uint32_t)pid;
         !atomic_compare_exchange_strong(&stream->lock, &seen, mine);) {
        const uint32_t marked = seen | CONTENDED;
        const bool is_dead = seen != 0 && atomic_compare_exchange_strong(&stream->lock, &seen, marked) &&
                             lz_wait(&stream->lock, marked, (int32_t)(marked & ~CONTENDED), -1) == -ESRCH;
        seen = is_dead ? marked : 0;
        mine |= CONTENDED;
    }
}

/* An execve ends the other threads wherever they are. */
void ring_recover(int32_t pid)
{
    if ((stream->lock & ~CONTENDED) == (uint32_t)pid)
        unlock();
}

static void open_record(struct message *message)
{
    while (stream->head + LZ_RECORD_MAX - stream->tail > LZ_RING_SIZE && !stream->abandoned)
        if (lz_wait(&stream->now_ms, stream->now_ms, stream->conductor, LONGEST_SLEEP_NS) == -ESRCH)
            stream->abandoned = true;
    uint8_t *start = (uint8_t *)lz_record_at(stream, stream->head);
    __builtin_prefetch(start + PREFETCH, 1);
    __builtin_prefetch(start + PREFETCH + CACHE_LINE, 1);
    message->at = start + sizeof message->header;
    message->end = start + LZ_RECORD_MAX;
    /* A read fault maps 16 of the pages that the conductor has prepared, and a write fault only one. */
    if (message->end >= mapped) {
        (void)*(volatile uint8_t *)(message->end - 1);
        mapped = message->end + PAGE_SIZE * 8;
    }
}

static void close_record(const struct message *message, uint8_t flags)
{
    const uint64_t head = stream->head;
    struct lz_record *record = lz_record_at(stream, head);
    *record = message->header;
    record->size = (uint32_t)(message->at - (uint8_t *)record);
    record->flags |= flags;
    for (uint8_t *padding = message->at; (uintptr_t)padding % 8 != 0; padding++)
        *padding = 0;
    atomic_store_explicit(&stream->head, head + lz_record_stride(record->size), memory_order_release);
}

void ring_begin(struct message *message, struct thread *self, enum lz_message kind, uint32_t number)
{
    const uint32_t now = stream->now_ms;
    const uint32_t ran = kind == LZ_MESSAGE_RESULT || kind == LZ_MESSAGE_START ? 0 : now - self->last_ms;
    message->thread = self;
    message->header = (struct lz_record){0, (uint8_t)kind, 0, (uint16_t)number, self->id, self->pid, ran};
    self->last_ms = now;
    lock(self->pid);
    if (has_ended) { /* this thread's counterpart is gone, and a record of its would never be taken */
        unlock();
        lz_wait(&has_ended, true, 0, -1);
    }
    open_record(message);
}

uint8_t *ring_room(struct message *message, uint64_t *size)
{
    if (message->at == message->end) {
        close_record(message, LZ_RECORD_CONTINUES);
        open_record(message);
    }
    *size = lesser(*size, (uint64_t)(message->end - message->at));
    for (uint64_t ahead = PREFETCH; ahead < lesser(*size, PAGE_SIZE) + PREFETCH; ahead += CACHE_LINE)
        __builtin_prefetch(message->at + ahead, 1);
    message->at += *size;
    return message->at - *size;
}

void ring_put_across(struct message *message, const void *bytes, uint64_t size)
{
    for (uint64_t done = 0, part; (part = size - done) != 0; done += part) {
        uint8_t *room = ring_room(message, &part);
        memcpy(room, (const uint8_t *)bytes + done, part);
    }
}

void ring_answer(struct message *message)
{
    close_record(message, 0);
    message->header.message = LZ_MESSAGE_RESULT;
    message->header.ran_ms = 0;
    open_record(message);
}

void ring_end(struct message *message, bool is_last_of_process)
{
    close_record(message, 0);
    if (is_last_of_process)
        has_ended = true;
    unlock();
}

static _Atomic uint32_t *bell_of(uint64_t thread)
{
    return &reader->bells[(thread >> 32) % LZ_BELLS];
}

/* True if the next record is this thread's. If it is another's, that thread is woken. */
static bool has_turn(uint64_t id)
{
    const uint64_t cursor = reader->cursor;
    if (cursor >= stream->head)
        return false;
    const uint64_t next = lz_record_at(stream, cursor)->thread;
    if (next == id && (lz_record_at(stream, cursor)->flags & LZ_RECORD_ASTRAY) != 0)
        return false; /* the conductor ends the reader */
    if (next == id)
        return cursor == reader->cursor; /* else the leader may have overwritten the record meanwhile */
    uint32_t rung = *bell_of(next);
    if (rung % 2 != 0 && atomic_compare_exchange_strong(bell_of(next), &rung, rung + 1))
        lz_wake(bell_of(next));
    return false;
}

void ring_await(struct message *message, struct thread *self)
{
    for (uint64_t sleep = FIRST_SLEEP_NS; !has_turn(self->id); sleep = lesser(2 * sleep, LONGEST_SLEEP_NS)) {
        const uint32_t rung = atomic_fetch_or(bell_of(self->id), 1) | 1;
        if (!has_turn(self->id) &&
            lz_wait(bell_of(self->id), rung, stream->conductor, (int64_t)sleep) == -ESRCH)
            lz_exit(EXIT_ABANDONED);
    }
    struct lz_record *record = lz_record_at(stream, reader->cursor);
    *message = (struct message){self, *record, .at = (uint8_t *)(record + 1)};
    if (message->header.size < sizeof *record || message->header.size > LZ_RECORD_MAX)
        lz_exit(EXIT_ABANDONED);
    message->end = (uint8_t *)record + message->header.size;
}

static void pass_record(const struct message *message)
{
    reader->cursor += lz_record_stride(message->header.size);
    has_turn(message->thread->id);
}

const uint8_t *ring_next(struct message *message, uint64_t *size)
{
    while (message->at == message->end) {
        if ((message->header.flags & LZ_RECORD_CONTINUES) == 0)
            return NULL;
        pass_record(message);
        ring_await(message, message->thread);
    }
    *size = lesser(*size, (uint64_t)(message->end - message->at));
    message->at += *size;
    return message->at - *size;
}

bool ring_get(struct message *message, void *bytes, uint64_t size)
{
    for (uint64_t done = 0, part; (part = size - done) != 0; done += part) {
        const uint8_t *next = ring_next(message, &part);
        if (next == NULL)
            return false;
        memcpy((uint8_t *)bytes + done, next, part);
    }
    return true;
}

void ring_finish(struct message *message)
{
    for (uint64_t size = UINT64_MAX; ring_next(message, &size) != NULL;)
        size = UINT64_MAX;
    pass_record(message);
}
