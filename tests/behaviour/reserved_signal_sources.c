/* A signal that the monitor needs keeps its number and its details when a timer, a descriptor or a pidfd
 * sends it. */
#include "tests/behaviour/support/behaviour.h"

#include <time.h>

enum { PIDFD_FOR_THREAD = O_EXCL };

static const int numbers[] = {SIGSYS, SIGBUS, SIGSEGV};

static siginfo_t take(int number)
{
    const sigset_t set = only(number);
    siginfo_t info = {0};
    EXPECT_EQUAL(sigtimedwait(&set, &info, &(struct timespec){.tv_sec = 20}), number);
    EXPECT(info.si_signo == number && info.si_errno == 0);
    return info;
}

static void *sees_none_pending(void *unused)
{
    for (size_t i = 0; i < COUNT(numbers); i++)
        EXPECT(!is_pending(numbers[i]));
    return unused;
}

/* The timers of all three signals exist together. */
static void from_timers(int notify)
{
    int timers[COUNT(numbers)];
    for (size_t i = 0; i < COUNT(numbers); i++) {
        const struct sigevent event = {.sigev_value.sival_ptr = &timers[i],
                                       .sigev_signo = numbers[i],
                                       .sigev_notify = notify,
                                       ._sigev_un._tid = gettid()};
        EXPECT_ERROR(syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, bad_address), EFAULT);
        EXPECT_ERROR(syscall(SYS_timer_create, 1000, &event, &timers[i]), EINVAL);
        CHECK(syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timers[i]) == 0);
    }
    for (size_t i = 0; i < COUNT(numbers); i++) {
        CHECK(syscall(SYS_timer_settime, timers[i], 0, &(struct itimerspec){.it_value.tv_nsec = 1}, 0) == 0);
        while (!is_pending(numbers[i]))
            sched_yield();
        if (notify == SIGEV_THREAD_ID)
            join_thread(start_thread(sees_none_pending, NULL));
        const siginfo_t info = take(numbers[i]);
        EXPECT(info.si_code == SI_TIMER && info.si_timerid == timers[i] && info.si_ptr == &timers[i]);
        CHECK(syscall(SYS_timer_delete, timers[i]) == 0);
    }
}

static void from_descriptor(int number)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) == 0);
    CHECK(fcntl(ends[0], F_SETSIG, number) == 0 && fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
    EXPECT_EQUAL(fcntl(ends[0], F_GETSIG), number);
    CHECK(write(ends[1], "x", 1) == 1);
    const siginfo_t info = take(number);
    EXPECT(info.si_code == SI_SIGIO && info.si_fd == ends[0]);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void from_pidfd(int number)
{
    const int fd = (int)syscall(SYS_pidfd_open, gettid(), PIDFD_FOR_THREAD);
    if (fd < 0) /* before Linux 6.9 */
        return;
    siginfo_t info = {.si_signo = SIGUSR1, .si_code = SI_QUEUE};
    EXPECT_ERROR(syscall(SYS_pidfd_send_signal, fd, number, &info, 0), EINVAL);
    EXPECT_ERROR(syscall(SYS_pidfd_send_signal, fd, number, bad_address, 0), EFAULT);
    EXPECT_ERROR(syscall(SYS_pidfd_send_signal, fd, number, NULL, 3), EINVAL);
    info.si_signo = number;
    info.si_int = 7;
    EXPECT_OK(syscall(SYS_pidfd_send_signal, fd, number, &info, 0));
    info = take(number);
    EXPECT(info.si_code == SI_QUEUE && info.si_int == 7);
    EXPECT_OK(syscall(SYS_pidfd_send_signal, fd, number, NULL, 0));
    join_thread(start_thread(sees_none_pending, NULL));
    info = take(number);
    EXPECT(info.si_pid == getpid() && info.si_uid == getuid());
    CHECK(close(fd) == 0);
}

void behaviour(void)
{
    for (size_t i = 0; i < COUNT(numbers); i++)
        block(numbers[i]);
    from_timers(SIGEV_THREAD_ID);
    from_timers(SIGEV_SIGNAL);
    for (size_t i = 0; i < COUNT(numbers); i++) {
        from_descriptor(numbers[i]);
        from_pidfd(numbers[i]);
    }
}
