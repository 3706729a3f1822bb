#include "monitor/core/pin.h"

#include "gate/call.h"
#include "monitor/core/task.h"
#include <errno.h>
#include <fcntl.h>

#define BUCKETS 32
#define RANGES BUCKETS /* the bucket for claims on more than one descriptor */

/* Threads that use different descriptors share no lock and no cache line. */
static struct bucket {
    _Alignas(64) struct lock lock;
    struct pin *_Atomic first;
} buckets[BUCKETS + 1];

static struct bucket *bucket_of(const struct pin *pin)
{
    return &buckets[pin->fd == pin->last ? (uint32_t)pin->fd % BUCKETS : RANGES];
}

/* Another claim on the same descriptor whose kind is in `kinds`. With the bucket's lock held. */
static struct pin *find(const struct bucket *bucket, const struct pin *pin, uint32_t kinds)
{
    for (struct pin *other = bucket->first; other != NULL; other = other->next)
        if (other != pin && other->files == pin->files && other->fd <= pin->last && pin->fd <= other->last &&
            (kinds & 1U << other->kind) != 0)
            return other;
    return NULL;
}

static void unlist(struct bucket *bucket, struct pin *pin)
{
    if (bucket->first == pin)
        bucket->first = pin->next;
    for (struct pin *other = bucket->first; other != NULL; other = other->next)
        if (other->next == pin)
            other->next = pin->next;
    pin->listed = false;
}

static bool found_in(struct bucket *bucket, const struct pin *pin, uint32_t kinds)
{
    if (bucket->first == NULL)
        return false;
    lock(&bucket->lock);
    const bool found = find(bucket, pin, kinds) != NULL;
    unlock(&bucket->lock);
    return found;
}

/* Lists the claim, then looks for rivals, so that of two at least one sees the other. Returns 0, -EBADF if
 * `shy` and the descriptor is the monitor's own, or -EAGAIN. */
static int64_t attempt(struct pin *pin, bool reject_own)
{
    const uint32_t rivals = pin->kind == PIN_REPLACE ? 1U << PIN_USE | 1U << PIN_OWN : 1U << PIN_REPLACE;
    struct bucket *bucket = bucket_of(pin);
    lock(&bucket->lock);
    int64_t result = find(bucket, pin, rivals) != NULL ? -EAGAIN : 0;
    if (reject_own && find(bucket, pin, 1U << PIN_OWN) != NULL)
        result = -EBADF;
    if (result == 0) {
        pin->next = bucket->first;
        pin->listed = true;
        bucket->first = pin;
    }
    unlock(&bucket->lock);

    const size_t first = bucket == &buckets[RANGES] ? 0 : RANGES;
    for (size_t i = first; i <= RANGES && result == 0; i++)
        if (found_in(&buckets[i], pin, rivals)) {
            lock(&bucket->lock);
            unlist(bucket, pin);
            unlock(&bucket->lock);
            result = -EAGAIN;
        }
    return result;
}

/* A replacing claim is held only across its system call, so no wait here can be part of a cycle. */
static int64_t acquire(struct pin *pin, enum pin_kind kind, int32_t first, int32_t last, bool reject_own)
{
    *pin = (struct pin){kind, first, last,
                        .files = first == AT_FDCWD ? task_self()->directory : task_self()->files};
    if (task_alone())
        return 0;
    for (uint32_t tries = 0;; tries++) {
        const int64_t result = attempt(pin, reject_own);
        if (result != -EAGAIN)
            return result;
        if (kind == PIN_REPLACE && thread_self()->interrupt)
            return INTERRUPTED;
        if (tries % 256 == 255)
            tasks_drop_dead_pins();
        const struct timespec pause = {.tv_nsec = 1000L << lesser(tries / 16, 13)};
        AS_MONITOR(tries < 16 ? SYS_sched_yield : SYS_nanosleep, &pause, NULL);
    }
}

int64_t pin_use(struct pin *pin, int32_t fd)
{
    return acquire(pin, PIN_USE, fd, fd, true);
}

int64_t pin_own(struct pin *pin, int64_t result)
{
    if (result >= 0)
        acquire(pin, PIN_OWN, (int32_t)result, (int32_t)result, false);
    return result;
}

int64_t pin_replace(struct pin *pin, int32_t first, int32_t last, bool closing)
{
    return acquire(pin, PIN_REPLACE, first, last, closing);
}

/* If another thread claimed the number just before it was opened, that thread is left to close it. */
static bool may_close(struct pin *pin)
{
    if (!pin->listed)
        return true;
    struct bucket *bucket = bucket_of(pin);
    lock(&bucket->lock);
    struct pin *heir = find(bucket, pin, 1U << PIN_USE | 1U << PIN_OWN);
    if (heir != NULL)
        heir->kind = PIN_OWN;
    pin->kind = heir != NULL ? PIN_NONE : PIN_REPLACE;
    unlock(&bucket->lock);
    return heir == NULL;
}

void pin_drop(struct pin *pin)
{
    do {
        if (pin->kind == PIN_OWN && may_close(pin)) {
            AS_MONITOR(SYS_close, pin->fd);
            pin->kind = PIN_NONE;
        }
        if (!pin->listed)
            break;
        struct bucket *bucket = bucket_of(pin);
        lock(&bucket->lock);
        if (pin->kind != PIN_OWN) /* else it has become an heir meanwhile */
            unlist(bucket, pin);
        unlock(&bucket->lock);
    } while (pin->listed);
    pin->kind = PIN_NONE;
}

static bool locked_for_fork;

void pins_before_fork(void)
{
    locked_for_fork = !task_alone();
    for (struct bucket *bucket = buckets; locked_for_fork && bucket <= &buckets[RANGES]; bucket++)
        lock(&bucket->lock);
}

void pins_after_fork(bool child)
{
    for (struct bucket *bucket = buckets; locked_for_fork && bucket <= &buckets[RANGES]; bucket++) {
        for (; child && bucket->first != NULL; bucket->first = bucket->first->next)
            if (bucket->first->kind == PIN_OWN && bucket->first->files == task_self()->files)
                AS_MONITOR(SYS_close, bucket->first->fd);
        unlock(&bucket->lock);
    }
}

void pins_forget(const struct task *task)
{
    for (struct bucket *bucket = buckets; bucket <= &buckets[RANGES]; bucket++) {
        if (bucket->first == NULL)
            continue;
        lock(&bucket->lock);
        for (struct pin *pin = bucket->first; pin != NULL; pin = pin->next)
            if ((uintptr_t)pin - (uintptr_t)task < sizeof *task)
                unlist(bucket, pin);
        unlock(&bucket->lock);
    }
}
