/* Keeps the signals that reach a leader between calls. A thread may be spinning until a handler has run, so a
 * timer on its CPU time ends the wait. The timer sends the signal that was postponed, which is known to be
 * unblocked and caught, with a mark that tells it from the program's own. */
#include "follow.h"

#include <signal.h>
#include <time.h>

#define FIRST_REALTIME_SIGNAL 32
#define PATIENCE_SECONDS 2
#define MARK 0x6c7a666c

static void start_timer(struct thread *self, int32_t number)
{
    const struct sigevent event = {{.sival_int = MARK}, number, SIGEV_THREAD_ID, {._tid = self->tid}};
    const struct itimerspec once = {.it_value.tv_sec = PATIENCE_SECONDS};
    self->has_timer = lz_own_call(SYS_timer_create, LZ_ARGS(CLOCK_THREAD_CPUTIME_ID, (uint64_t)&event,
                                                            (uint64_t)&self->timer)) == 0;
    if (self->has_timer)
        lz_own_call(SYS_timer_settime, LZ_ARGS((uint64_t)self->timer, 0, (uint64_t)&once));
}

/* As in the kernel, a signal that is not a real-time one waits only once. */
bool postpone(struct thread *self, const struct signal_info *info)
{
    for (uint32_t i = 0; i < self->postponed_count; i++)
        if (self->postponed[i].number == info->number && info->number < FIRST_REALTIME_SIGNAL)
            return true;
    if (self->postponed_count == POSTPONED_MAX)
        return false;
    self->postponed[self->postponed_count++] = *info;
    if (!self->has_timer && self->phase != IN_OWN_CALL) /* that call may block the signal */
        start_timer(self, info->number);
    return true;
}

void postpone_release(struct thread *self)
{
    if (self->has_timer)
        lz_own_call(SYS_timer_delete, LZ_ARGS((uint64_t)self->timer));
    self->has_timer = false;
    lz_signal(&self->postponed[0]);
    memmove(self->postponed, self->postponed + 1, --self->postponed_count * sizeof *self->postponed);
}

bool postpone_is_over(const struct signal_info *info)
{
    siginfo_t whole;
    memcpy(&whole, info, sizeof whole);
    return whole.si_code == SI_TIMER && whole.si_value.sival_int == MARK;
}
