/* Real-time signals arrive once each, in order and with their values, while ordinary ones merge. */
#include "tests/behaviour/support/behaviour.h"

enum { QUEUED = 40 };

static void expect_next(int number, siginfo_t *info, void *context)
{
    EXPECT_EQUAL(info->si_value.sival_int, signals_counted);
    EXPECT(info->si_code == SI_QUEUE && info->si_uid == getuid());
    count_signal(number, info, context);
}

static void queue_all(pid_t receiver, int number)
{
    for (int i = 0; i < QUEUED; i++)
        CHECK(sigqueue(receiver, number, (union sigval){.sival_int = i}) == 0);
}

static int deliveries_after_blocking(int number)
{
    signals_counted = 0;
    on_signal(number, expect_next, 0);
    block(number);
    queue_all(getpid(), number);
    unblock(number);
    return signals_counted;
}

void behaviour(void)
{
    EXPECT_EQUAL(deliveries_after_blocking(SIGRTMIN), QUEUED);
    EXPECT_EQUAL(deliveries_after_blocking(SIGRTMAX), QUEUED);
    EXPECT_EQUAL(deliveries_after_blocking(SIGUSR1), 1);

    /* From another process, so that they land inside calls. */
    signals_counted = 0;
    pid_t sender = fork();
    if (sender == 0) {
        queue_all(getppid(), SIGRTMIN);
        finish();
    }
    while (signals_counted < QUEUED)
        EXPECT_OK(chdir("."));
    EXPECT_EQUAL(wait_status(sender), 0);
    EXPECT_EQUAL(signals_counted, QUEUED);
}
