/* The time limit of a confined domain. A system call for each domain switch would cost far more than the
 * switch, so a thread has one periodic timer for a whole run of calls, and each call counts the ticks that
 * find it running.
 *
 * The timer ends when a tick finds the thread elsewhere, and before any system call that is not such a
 * domain's. So it interrupts none of those, and no fork, execve or exit meets it. Its signal is a reserved
 * one, which is never blocked. Only the thread and its own signal handler use this state. */
#include "abi/domain_table.h"
#include "abi/settings.h"
#include "gate/call.h"
#include "sigstack/internal.h"

#include <time.h>

#define BILLION 1000000000

static uint32_t limit_in_force(void)
{
    const uint32_t domain = thread_self()->domain;
    return domain != 0 ? settings.domains->domains[domain - 1].ticks : 0;
}

bool domain_timer_start(void)
{
    struct thread *thread = thread_self();
    const struct timespec period = {(time_t)(settings.domains->tick / BILLION),
                                    (long)(settings.domains->tick % BILLION)};
    struct sigevent event = {
        .sigev_value.sival_ptr = thread, .sigev_signo = SIGBUS, .sigev_notify = SIGEV_THREAD_ID};
    int32_t timer = 0;
    if (thread->domain_switch.timer != 0)
        return true;
    event._sigev_un._tid = thread->signals->tid;
    if (AS_MONITOR(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) < 0)
        return false;
    thread->domain_switch.timer = (uint32_t)timer + 1;
    return AS_MONITOR(SYS_timer_settime, timer, 0, (&(struct itimerspec){period, period}), NULL) == 0;
}

void domain_timer_settle(void)
{
    struct domain_switch *domain_switch = &thread_self()->domain_switch;
    const uint32_t timer =
        domain_switch->timer != 0 && limit_in_force() == 0 ? atomic_exchange(&domain_switch->timer, 0) : 0;
    if (timer != 0)
        AS_MONITOR(SYS_timer_delete, timer - 1);
}

bool domain_timer_tick(const siginfo_t *info)
{
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != thread_self())
        return false;
    thread_self()->domain_switch.ticks++;
    domain_timer_settle();
    return true;
}

/* The first tick may come just after the call has begun, so it does not count. */
bool domain_timer_expired(void)
{
    return limit_in_force() != 0 && thread_self()->domain_switch.ticks > limit_in_force();
}
