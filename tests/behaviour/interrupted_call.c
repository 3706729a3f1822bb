/* Without SA_RESTART, a signal makes a blocked call fail with EINTR, after the handler has run. */
#include "tests/behaviour/support/behaviour.h"
#include "tests/behaviour/support/blocking.h"

/* A signal may come before the call has begun, so there is always another on its way. */
static void count_and_repeat(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    alarm_in(20000);
}

static void scenario(void)
{
    signals_counted = 0;
    alarm_in(300);
    EXPECT_ERROR(wait_in_call(), EINTR);
    alarm_in(0);
    EXPECT(signals_counted > 0);
}

void behaviour(void)
{
    on_signal(SIGALRM, count_and_repeat, 0);
    for_each_blocking_call(scenario);
}
