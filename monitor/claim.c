#include "monitor/claim.h"

#include "gate/call.h"
#include "monitor/task.h"
#include <errno.h>
#include <fcntl.h>

#define BUCKETS 32
#define RANGES BUCKETS /* the bucket for claims on more than one descriptor */

/* Threads that use different descriptors share no lock and no cache line. */
static struct bucket {
    _Alignas(64) struct lock lock;
    struct claim *_Atomic first;
} buckets[BUCKETS + 1];

static struct bucket *bucket_of(const struct claim *claim)
{
    return &buckets[claim->fd == claim->last ? (uint32_t)claim->fd % BUCKETS : RANGES];
}

/* Another claim on the same descriptor whose kind is in `kinds`. With the bucket's lock held. */
static struct claim *find(const struct bucket *bucket, const struct claim *claim, uint32_t kinds)
{
    for (struct claim *other = bucket->first; other != NULL; other = other->next)
        if (other != claim && other->files == claim->files && other->fd <= claim->last &&
            claim->fd <= other->last && (kinds & 1U << other->kind) != 0)
            return other;
    return NULL;
}

static void unlist(struct bucket *bucket, struct claim *claim)
{
    if (bucket->first == claim)
        bucket->first = claim->next;
    for (struct claim *other = bucket->first; other != NULL; other = other->next)
        if (other->next == claim)
            other->next = claim->next;
    claim->listed = false;
}

static bool found_in(struct bucket *bucket, const struct claim *claim, uint32_t kinds)
{
    if (bucket->first == NULL)
        return false;
    lock(&bucket->lock);
    const bool found = find(bucket, claim, kinds) != NULL;
    unlock(&bucket->lock);
    return found;
}

/* Lists the claim, then looks for rivals, so that of two at least one sees the other. Returns 0, -EBADF if
 * `shy` and the descriptor is the monitor's own, or -EAGAIN. */
static int64_t attempt(struct claim *claim, bool shy)
{
    const uint32_t rivals =
        claim->kind == CLAIM_REPLACE ? 1U << CLAIM_USE | 1U << CLAIM_OWN : 1U << CLAIM_REPLACE;
    struct bucket *bucket = bucket_of(claim);
    lock(&bucket->lock);
    int64_t result = find(bucket, claim, rivals) != NULL ? -EAGAIN : 0;
    if (shy && find(bucket, claim, 1U << CLAIM_OWN) != NULL)
        result = -EBADF;
    if (result == 0) {
        claim->next = bucket->first;
        claim->listed = true;
        bucket->first = claim;
    }
    unlock(&bucket->lock);

    const size_t first = bucket == &buckets[RANGES] ? 0 : RANGES;
    for (size_t i = first; i <= RANGES && result == 0; i++)
        if (found_in(&buckets[i], claim, rivals)) {
            lock(&bucket->lock);
            unlist(bucket, claim);
            unlock(&bucket->lock);
            result = -EAGAIN;
        }
    return result;
}

/* A replacing claim is held only across its system call, so no wait here can be part of a cycle. */
static int64_t acquire(struct claim *claim, enum claim_kind kind, int32_t first, int32_t last, bool shy)
{
    *claim = (struct claim){kind, first, last,
                            .files = first == AT_FDCWD ? task_self()->directory : task_self()->files};
    if (task_alone())
        return 0;
    for (uint32_t tries = 0;; tries++) {
        const int64_t result = attempt(claim, shy);
        if (result != -EAGAIN)
            return result;
        if (kind == CLAIM_REPLACE && thread_self()->interrupt)
            return INTERRUPTED;
        if (tries % 256 == 255)
            tasks_drop_dead_claims();
        const struct timespec pause = {.tv_nsec = 1000L << lesser(tries / 16, 13)};
        KERNEL(tries < 16 ? SYS_sched_yield : SYS_nanosleep, &pause, NULL);
    }
}

int64_t claim_use(struct claim *claim, int32_t fd)
{
    return acquire(claim, CLAIM_USE, fd, fd, true);
}

int64_t claim_own(struct claim *claim, int64_t result)
{
    if (result >= 0)
        acquire(claim, CLAIM_OWN, (int32_t)result, (int32_t)result, false);
    return result;
}

int64_t claim_replace(struct claim *claim, int32_t first, int32_t last, bool closing)
{
    return acquire(claim, CLAIM_REPLACE, first, last, closing);
}

/* If another thread claimed the number just before it was opened, that thread is left to close it. */
static bool may_close(struct claim *claim)
{
    if (!claim->listed)
        return true;
    struct bucket *bucket = bucket_of(claim);
    lock(&bucket->lock);
    struct claim *heir = find(bucket, claim, 1U << CLAIM_USE | 1U << CLAIM_OWN);
    if (heir != NULL)
        heir->kind = CLAIM_OWN;
    claim->kind = heir != NULL ? CLAIM_NONE : CLAIM_REPLACE;
    unlock(&bucket->lock);
    return heir == NULL;
}

void claim_drop(struct claim *claim)
{
    do {
        if (claim->kind == CLAIM_OWN && may_close(claim)) {
            KERNEL(SYS_close, claim->fd);
            claim->kind = CLAIM_NONE;
        }
        if (!claim->listed)
            break;
        struct bucket *bucket = bucket_of(claim);
        lock(&bucket->lock);
        if (claim->kind != CLAIM_OWN) /* else it has become an heir meanwhile */
            unlist(bucket, claim);
        unlock(&bucket->lock);
    } while (claim->listed);
    claim->kind = CLAIM_NONE;
}

static bool locked_for_fork;

void claims_before_fork(void)
{
    locked_for_fork = !task_alone();
    for (struct bucket *bucket = buckets; locked_for_fork && bucket <= &buckets[RANGES]; bucket++)
        lock(&bucket->lock);
}

void claims_after_fork(bool child)
{
    for (struct bucket *bucket = buckets; locked_for_fork && bucket <= &buckets[RANGES]; bucket++) {
        for (; child && bucket->first != NULL; bucket->first = bucket->first->next)
            if (bucket->first->kind == CLAIM_OWN && bucket->first->files == task_self()->files)
                KERNEL(SYS_close, bucket->first->fd);
        unlock(&bucket->lock);
    }
}

void claims_forget(const struct task *task)
{
    for (struct bucket *bucket = buckets; bucket <= &buckets[RANGES]; bucket++) {
        if (bucket->first == NULL)
            continue;
        lock(&bucket->lock);
        for (struct claim *claim = bucket->first; claim != NULL; claim = claim->next)
            if ((uintptr_t)claim - (uintptr_t)task < sizeof *task)
                unlist(bucket, claim);
        unlock(&bucket->lock);
    }
}
