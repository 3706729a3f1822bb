/* A child has its parent's handlers and mask, none of its pending signals, and its own copy of them all. */
#include "tests/behaviour/support/behaviour.h"

static void child(void)
{
    EXPECT(is_blocked(SIGHUP) && is_blocked(SIGSYS) && !is_blocked(SIGUSR1));
    EXPECT(!is_pending(SIGHUP) && !is_pending(SIGSYS));
    raise(SIGUSR1);
    raise(SIGBUS);
    EXPECT_EQUAL(signals_counted, 1);
    signal(SIGUSR1, SIG_DFL);
}

static pid_t forked;

static void fork_in_handler(int number)
{
    forked = fork();
    EXPECT(is_blocked(number));
}

void behaviour(void)
{
    signals_counted = 0;
    on_signal(SIGUSR1, count_signal, 0);
    signal(SIGBUS, SIG_IGN);
    block(SIGHUP);
    block(SIGSYS);
    raise(SIGHUP);
    raise(SIGSYS);
    EXPECT_EQUAL(in_child(child), 0);
    raise(SIGUSR1);
    EXPECT(signals_counted == 1 && is_pending(SIGHUP) && is_pending(SIGSYS));

    /* Both processes return through the one frame. */
    signal(SIGUSR2, fork_in_handler);
    raise(SIGUSR2);
    EXPECT(!is_blocked(SIGUSR2));
    if (forked == 0)
        finish();
    EXPECT_EQUAL(wait_status(forked), 0);
}
