/* Sent to the process, a signal that the monitor needs reaches a thread that takes it. Sent to a thread, it
 * stays. */
#include "tests/behaviour/support/behaviour.h"

static int number;
static _Atomic pid_t taker, handled_by;

static void note_thread(int unused, siginfo_t *info, void *context)
{
    (void)unused, (void)context;
    EXPECT(info->si_signo == number && info->si_errno == 0);
    handled_by = gettid();
}

static void *take_in_read(void *unused)
{
    int ends[2];
    char byte;
    CHECK(pipe(ends) == 0);
    unblock(number);
    taker = gettid();
    EXPECT_ERROR(read(ends[0], &byte, 1), EINTR);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    return unused;
}

static void *take_in_sigwait(void *unused)
{
    const sigset_t set = only(number);
    taker = gettid();
    EXPECT_EQUAL(sigwaitinfo(&set, NULL), number);
    handled_by = gettid();
    return unused;
}

static void *take_in_sigsuspend(void *unused)
{
    const sigset_t other = only(SIGUSR1);
    taker = gettid();
    EXPECT_ERROR(sigsuspend(&other), EINTR);
    return unused;
}

static void *take_on_unblocking(void *unused)
{
    taker = gettid();
    unblock(number);
    return unused;
}

static void to_process(void)
{
    CHECK(kill(getpid(), number) == 0);
}

static void to_thread(void)
{
    CHECK(tgkill(getpid(), taker, number) == 0);
}

static void from_other_process(void)
{
    const pid_t process = getpid();
    const pid_t sender = fork();
    if (sender == 0)
        _exit(tgkill(process, taker, number));
    EXPECT_EQUAL(wait_status(sender), 0);
}

static void expect_taken(void *(*take)(void *), void (*send)(void))
{
    taker = handled_by = 0;
    const pthread_t thread = start_thread(take, NULL);
    while (taker == 0)
        sched_yield();
    wait_until_asleep(taker);
    send();
    join_thread(thread);
    EXPECT(handled_by == taker && !is_pending(number));
}

void behaviour(void)
{
    static const int numbers[] = {SIGSYS, SIGSEGV, SIGBUS, SIGTRAP};
    static void (*const sends[])(void) = {to_process, to_thread, from_other_process};
    number = numbers[this_round % COUNT(numbers)];
    this_case = sigabbrev_np(number);
    on_signal(number, note_thread, 0);
    block(number);
    expect_taken(take_in_read, sends[this_round % COUNT(sends)]);
    expect_taken(take_in_sigwait, sends[this_round % COUNT(sends)]);
    expect_taken(take_in_sigsuspend, sends[this_round % COUNT(sends)]);

    handled_by = 0;
    to_process();
    join_thread(start_thread(take_on_unblocking, NULL));
    EXPECT_EQUAL(handled_by, taker);

    handled_by = 0;
    CHECK(pthread_sigqueue(pthread_self(), number, (union sigval){0}) == 0);
    join_thread(start_thread(take_on_unblocking, NULL));
    EXPECT_EQUAL(handled_by, 0);
    unblock(number);
    EXPECT_EQUAL(handled_by, gettid());
    signal(number, SIG_DFL);
}
