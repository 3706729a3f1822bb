/* With SA_RESETHAND a handler runs once, and the next signal has the default effect. */
#include "tests/behaviour/support/behaviour.h"

static int number;

static void raise_again(void)
{
    raise(number);
}

void behaviour(void)
{
    static const int numbers[] = {SIGUSR1, SIGSEGV, SIGSYS};
    number = numbers[this_round % COUNT(numbers)];
    on_signal(number, count_signal, (int)SA_RESETHAND);
    raise(number);
    EXPECT_EQUAL(signals_counted, this_round + 1);

    struct sigaction now;
    CHECK(sigaction(number, NULL, &now) == 0);
    EXPECT(now.sa_handler == SIG_DFL);
    EXPECT_EQUAL(WTERMSIG(in_child(raise_again)), number);
}
