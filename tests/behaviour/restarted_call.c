/* With SA_RESTART, the handler runs while the call is blocked, and then the call goes on. */
#include "tests/behaviour/support/behaviour.h"
#include "tests/behaviour/support/blocking.h"
#include "tests/behaviour/support/objects.h"

enum { INTERRUPTIONS = 2 };

static void inspect(int number, siginfo_t *info, void *context)
{
    CHECK(is_own_code(((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]));
    count_signal(number, info, context);
}

static void *interrupt_then_release(void *unused)
{
    for (int i = 0; i < INTERRUPTIONS; i++) {
        wait_until_asleep(getpid());
        CHECK(tgkill(getpid(), getpid(), SIGUSR1) == 0);
        while (signals_counted == i)
            usleep(50);
    }
    /* Neither an ignored signal nor one that is ignored by default interrupts a call. */
    CHECK(tgkill(getpid(), getpid(), SIGUSR2) == 0 && tgkill(getpid(), getpid(), SIGWINCH) == 0);
    wait_until_asleep(getpid());
    release_call();
    return unused;
}

static void scenario(void)
{
    signals_counted = 0;
    pthread_t thread = start_thread(interrupt_then_release, NULL);
    EXPECT_OK(wait_in_call());
    EXPECT_EQUAL(signals_counted, INTERRUPTIONS);
    join_thread(thread);
}

void behaviour(void)
{
    on_signal(SIGUSR1, inspect, SA_RESTART);
    signal(SIGUSR2, SIG_IGN);
    for_each_blocking_call(scenario);
}
