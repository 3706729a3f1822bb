/* A signal for the process goes to a thread that does not block it. */
#include "tests/behaviour/support/behaviour.h"

static _Atomic pid_t handled_by;

static void note_thread(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    handled_by = gettid();
}

static void *receive(void *number)
{
    sigset_t none;
    sigemptyset(&none);
    EXPECT(is_blocked(*(int *)number));
    EXPECT_ERROR(sigsuspend(&none), EINTR);
    EXPECT_EQUAL(handled_by, gettid());
    return NULL;
}

void behaviour(void)
{
    int number = this_round % 2 ? SIGRTMIN : SIGUSR1;
    on_signal(number, note_thread, 0);
    block(number);
    pthread_t receiver = start_thread(receive, &number);
    CHECK(kill(getpid(), number) == 0);
    join_thread(receiver);
    EXPECT(is_blocked(number) && signals_counted == this_round + 1);
}
