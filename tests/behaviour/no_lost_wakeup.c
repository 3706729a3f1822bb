/* A signal that lands on the way into a blocking call is handled before the call blocks, or this hangs. */
#include "tests/behaviour/support/behaviour.h"
#include "tests/behaviour/support/blocking.h"

enum { ATTEMPTS = 12 };

static long delay;

static void release(int number, siginfo_t *info, void *context)
{
    release_call();
    count_signal(number, info, context);
}

static void scenario(void)
{
    signals_counted = 0;
    alarm_in(delay);
    EXPECT_OK(wait_in_call());
    EXPECT_EQUAL(signals_counted, 1);
}

void behaviour(void)
{
    on_signal(SIGALRM, release, SA_RESTART);
    for (int i = 0; i < ATTEMPTS; i++) {
        delay = 1 + (this_round * ATTEMPTS + i) % 31;
        for_each_blocking_call(scenario);
    }
}
