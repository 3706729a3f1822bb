/* The monitor needs SIGSYS and the faults itself. Sent to the program, they behave like any other signal. */
#include "tests/behaviour/support/behaviour.h"

static void sent_by_us(int number, siginfo_t *info, void *context)
{
    EXPECT(info->si_pid == getpid() && (info->si_code == SI_USER || info->si_code == SI_TKILL));
    EXPECT(is_blocked(number));
    count_signal(number, info, context);
}

static void handled(int number)
{
    signals_counted = 0;
    on_signal(number, sent_by_us, 0);
    raise(number);
    CHECK(kill(getpid(), number) == 0);
    EXPECT_EQUAL(signals_counted, 2);
}

static void blocked(int number)
{
    signals_counted = 0;
    block(number);
    raise(number);
    raise(number);
    EXPECT(signals_counted == 0 && is_pending(number));
    unblock(number);
    EXPECT(signals_counted == 1 && !is_pending(number));
}

static void waited_for(int number)
{
    sigset_t set = only(number);
    siginfo_t info;
    block(number);
    EXPECT_ERROR(sigtimedwait(&set, &info, &(struct timespec){0}), EAGAIN);
    CHECK(sigqueue(getpid(), number, (union sigval){.sival_int = 42}) == 0);
    EXPECT_EQUAL(sigwaitinfo(&set, &info), number);
    EXPECT(info.si_code == SI_QUEUE && info.si_value.sival_int == 42 && !is_pending(number));
    unblock(number);
}

static void *send_to_sleeper(void *number)
{
    wait_until_asleep(getpid());
    CHECK(tgkill(getpid(), getpid(), *(int *)number) == 0);
    return NULL;
}

static void waited_for_asleep(int number)
{
    sigset_t set = only(number);
    block(number);
    pthread_t sender = start_thread(send_to_sleeper, &number);
    EXPECT_EQUAL(sigwaitinfo(&set, NULL), number);
    join_thread(sender);
    unblock(number);
}

static void ignored(int number)
{
    block(number);
    raise(number);
    signal(number, SIG_IGN);
    EXPECT(!is_pending(number));
    unblock(number);
    raise(number);
    EXPECT_ERROR(chdir(bad_address), EFAULT);
}

void behaviour(void)
{
    /* SIGUSR1 is the control. */
    static const int numbers[] = {SIGUSR1, SIGSYS, SIGSEGV, SIGBUS, SIGTRAP, SIGILL};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        this_case = sigabbrev_np(numbers[i]);
        handled(numbers[i]);
        blocked(numbers[i]);
        waited_for(numbers[i]);
        waited_for_asleep(numbers[i]);
        ignored(numbers[i]);
    }
}
