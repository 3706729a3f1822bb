/* sigsuspend swaps the mask and waits in one step, and the old mask comes back after the handler. */
#include "tests/behaviour/support/behaviour.h"

enum { WAITS = 20 };

static void handler(int number, siginfo_t *info, void *context)
{
    const sigset_t *restored = &((ucontext_t *)context)->uc_sigmask;
    EXPECT(is_blocked(SIGHUP) && is_blocked(number) && !is_blocked(SIGTERM));
    EXPECT(!sigismember(restored, SIGHUP) && sigismember(restored, SIGTERM));
    count_signal(number, info, context);
}

static void suspend(void)
{
    sigset_t during = only(SIGHUP);
    signals_counted = 0;
    EXPECT_ERROR(sigsuspend(&during), EINTR);
    EXPECT_EQUAL(signals_counted, 1);
    EXPECT(is_blocked(SIGALRM) && is_blocked(SIGTERM) && !is_blocked(SIGHUP));
}

void behaviour(void)
{
    on_signal(SIGALRM, handler, SA_RESTART);
    block(SIGALRM);
    block(SIGTERM);

    raise(SIGALRM);
    suspend();
    /* The delays put the signal before, on the way into, and inside the call. */
    for (int i = 0; i < WAITS; i++) {
        alarm_in(1 + i * i / 4);
        suspend();
    }
}
