/* A signal that the program blocks or ignores interrupts no call, even one of those that the monitor needs.
 */
#include "tests/behaviour/support/behaviour.h"

#include <poll.h>
#include <sys/epoll.h>
#include <time.h>

static const int numbers[] = {SIGSYS, SIGSEGV, SIGBUS, SIGTRAP};
static int ends[2], epoll;
static pid_t sleeper;

static long in_read(void)
{
    char byte;
    return read(ends[0], &byte, 1) == 1 && write(ends[1], &byte, 1) == 1;
}

static long in_poll(void)
{
    return poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 100000);
}

static long in_ppoll(void)
{
    sigset_t mask;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
    return ppoll(&(struct pollfd){ends[0], POLLIN, 0}, 1, NULL, &mask);
}

static long in_epoll_wait(void)
{
    return epoll_wait(epoll, &(struct epoll_event){0}, 1, -1);
}

static long in_nanosleep(void)
{
    return nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL) + 1;
}

static long in_sigtimedwait(void)
{
    const sigset_t never_sent = only(SIGUSR1);
    return sigtimedwait(&never_sent, NULL, &(struct timespec){.tv_nsec = 4000000}) < 0 && errno == EAGAIN;
}

static long (*const waits[])(void) = {in_read,       in_poll,      in_ppoll,
                                      in_epoll_wait, in_nanosleep, in_sigtimedwait};

/* The second wait lets the signal arrive before the call has its answer. */
static void send_and_release(int number, bool to_thread)
{
    wait_until_asleep(sleeper);
    CHECK((to_thread ? tgkill(sleeper, sleeper, number) : kill(sleeper, number)) == 0);
    wait_until_asleep(sleeper);
    CHECK(write(ends[1], "x", 1) == 1);
}

static void wait_through(long (*wait)(void), int number, bool to_thread)
{
    char byte;
    const pid_t sender = fork();
    if (sender == 0) {
        send_and_release(number, to_thread);
        finish();
    }
    EXPECT_EQUAL(wait(), 1);
    EXPECT_EQUAL(wait_status(sender), 0);
    CHECK(read(ends[0], &byte, 1) == 1);
}

static int sent;

static void *send_from_thread(void *unused)
{
    send_and_release(sent, true);
    return unused;
}

/* The number of this call is nowhere in the code around its `syscall`. */
static void wait_in_generic_call(int number)
{
    char byte;
    sent = number;
    const pthread_t sender = start_thread(send_from_thread, NULL);
    EXPECT_EQUAL(syscall(SYS_poll, &(struct pollfd){ends[0], POLLIN, 0}, 1, -1), 1);
    join_thread(sender);
    CHECK(read(ends[0], &byte, 1) == 1);
}

/* The second signal is pending before the first has been dealt with. */
static void sleep_through_two(void)
{
    signal(SIGBUS, SIG_IGN);
    signal(SIGSEGV, SIG_IGN);
    const pid_t sender = fork();
    if (sender == 0) {
        wait_until_asleep(sleeper);
        CHECK((kill(sleeper, SIGSTOP) | kill(sleeper, SIGBUS) | kill(sleeper, SIGSEGV)) == 0);
        CHECK(kill(sleeper, SIGCONT) == 0);
        wait_until_asleep(sleeper);
        CHECK(write(ends[1], "x", 1) == 1);
        finish();
    }
    EXPECT_EQUAL(in_poll(), 1);
    EXPECT_EQUAL(wait_status(sender), 0);
}

/* The rounds share out the signals, the two ways to be rid of one, and the two ways to send it. */
void behaviour(void)
{
    const int number = numbers[this_round % COUNT(numbers)];
    const bool blocked = this_round / COUNT(numbers) % 2 != 0;
    const bool to_thread = this_round / COUNT(numbers) / 2 == 1;
    this_case = sigabbrev_np(number);
    sleeper = getpid();
    CHECK(pipe(ends) == 0 && (epoll = epoll_create1(0)) >= 0);
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){.events = EPOLLIN}) == 0);
    signals_counted = 0;
    if (blocked) {
        on_signal(number, count_signal, 0);
        block(number);
    } else {
        signal(number, SIG_IGN);
    }
    for (size_t i = 0; i < COUNT(waits); i++)
        wait_through(waits[i], number, to_thread);
    EXPECT_EQUAL(is_pending(number), blocked);
    unblock(number);
    EXPECT_EQUAL(signals_counted, blocked);
    if (blocked)
        block(number);
    wait_in_generic_call(number);
    unblock(number);
    EXPECT_EQUAL(signals_counted, 2 * blocked);
    sleep_through_two();
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0 && close(epoll) == 0);
}
