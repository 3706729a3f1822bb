/* ppoll, pselect and epoll_pwait hold their mask only while they wait. */
#include "tests/behaviour/support/behaviour.h"

#include <poll.h>
#include <sys/epoll.h>

static int epoll;
static const struct timespec no_time;

static int in_ppoll(const sigset_t *mask, bool wait)
{
    return ppoll(NULL, 0, wait ? NULL : &no_time, mask);
}

static int in_pselect(const sigset_t *mask, bool wait)
{
    return pselect(0, NULL, NULL, NULL, wait ? NULL : &no_time, mask);
}

static int in_epoll_pwait(const sigset_t *mask, bool wait)
{
    return epoll_pwait(epoll, &(struct epoll_event){0}, 1, wait ? -1 : 0, mask);
}

static int in_epoll_pwait2(const sigset_t *mask, bool wait)
{
    return epoll_pwait2(epoll, &(struct epoll_event){0}, 1, wait ? NULL : &no_time, mask);
}

static void handler(int number, siginfo_t *info, void *context)
{
    EXPECT(is_blocked(SIGHUP) && is_blocked(SIGBUS));
    count_signal(number, info, context);
}

static void try(const char *name, int (*call)(const sigset_t *, bool), int number)
{
    sigset_t all, all_but_one;
    sigfillset(&all);
    all_but_one = all;
    sigdelset(&all_but_one, number);
    this_case = name;
    signals_counted = 0;
    on_signal(number, handler, SA_RESTART);
    block(number);

    raise(number);
    EXPECT_EQUAL(call(&all, false), 0);
    EXPECT_EQUAL(call(NULL, false), 0);
    EXPECT_EQUAL(signals_counted, 0);
    EXPECT_ERROR(call(&all_but_one, true), EINTR);
    EXPECT_EQUAL(signals_counted, 1);

    if (number == SIGALRM) {
        alarm_in(200);
        EXPECT_ERROR(call(&all_but_one, true), EINTR);
        EXPECT_EQUAL(signals_counted, 2);
    }
    EXPECT(is_blocked(number) && !is_blocked(SIGHUP) && !is_blocked(SIGBUS));
}

void behaviour(void)
{
    int number = this_round % 3 == 2 ? SIGSYS : SIGALRM;
    epoll = epoll_create1(0);
    try("ppoll", in_ppoll, number);
    try("pselect", in_pselect, number);
    try("epoll_pwait", in_epoll_pwait, number);
    try("epoll_pwait2", in_epoll_pwait2, number);
    CHECK(close(epoll) == 0);
}
