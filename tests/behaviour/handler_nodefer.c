/* With SA_NODEFER a handler can interrupt itself, to any depth. */
#include "tests/behaviour/support/behaviour.h"

enum { DEPTH = 40 };

static void recurse(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    EXPECT(!is_blocked(number));
    if (signals_counted < DEPTH)
        raise(number);
    EXPECT_EQUAL(signals_counted, DEPTH);
}

void behaviour(void)
{
    signals_counted = 0;
    on_signal(SIGUSR1, recurse, SA_NODEFER);
    raise(SIGUSR1);
    EXPECT_EQUAL(signals_counted, DEPTH);
}
