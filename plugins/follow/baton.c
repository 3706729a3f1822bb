/* The threads of a leading process run the program's code one at a time, and change over only at calls, as
 * under rr. The baton is a ticket lock. The next in line takes it from a thread that goes on without a call,
 * since that thread may be spinning on something which only another can do. */
#include "follow.h"

#include <time.h>

#define LOOK_NS (20 * MILLISECOND)
#define SLICE_NS (200 * MILLISECOND) /* of the holder's CPU time, so that a busy machine does not count */
#define LOOKS_MAX 100                /* for a holder whose clock stands still or cannot be read */
#define THREAD_CLOCK(tid) (~(uint64_t)(tid) << 3 | 6) /* the kernel's MAKE_THREAD_CPUCLOCK */

static _Atomic uint32_t tickets, serving;
static _Atomic int32_t holder;

void baton_reset(struct thread *self)
{
    tickets = serving = 0;
    self->has_baton = false;
}

static int64_t holders_time(void)
{
    struct timespec time = {0};
    lz_own_call(SYS_clock_gettime, LZ_ARGS(THREAD_CLOCK(holder), (uint64_t)&time));
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void pass_on(uint32_t ticket)
{
    const uint32_t next = ticket + 1;
    if (atomic_compare_exchange_strong(&serving, &ticket, next) && tickets != next)
        lz_wake(&serving);
}

static void wait_behind(uint32_t current, bool is_next)
{
    int64_t first = 0;
    for (uint32_t looks = 0; lz_wait(&serving, current, 0, LOOK_NS) != 0; looks++) {
        const int64_t time = is_next ? holders_time() : 0;
        first = looks == 0 ? time : first;
        if (time - first >= SLICE_NS || looks >= LOOKS_MAX)
            pass_on(current);
    }
}

void baton_take(struct thread *self)
{
    if (self->has_baton)
        return;
    self->ticket = tickets++;
    for (uint32_t current; (int32_t)(self->ticket - (current = serving)) > 0;)
        wait_behind(current, current + 1 == self->ticket);
    atomic_store_explicit(&holder, self->tid, memory_order_relaxed);
    self->has_baton = true;
}

void baton_give(struct thread *self)
{
    if (self->has_baton)
        pass_on(self->ticket);
    self->has_baton = false;
}

bool baton_is_wanted(const struct thread *self)
{
    return !self->has_baton || tickets != self->ticket + 1;
}
