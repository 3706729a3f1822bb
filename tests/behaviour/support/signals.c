/* Handlers and masks for the behaviour tests. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/time.h>

atomic_int signals_counted;

void count_signal(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_signo == number && context);
    signals_counted++;
}

void on_signal(int number, signal_handler *handler, int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(number, &action, NULL) == 0);
}

sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

void block(int number)
{
    sigset_t set = only(number);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
}

void unblock(int number)
{
    sigset_t set = only(number);
    CHECK(sigprocmask(SIG_UNBLOCK, &set, NULL) == 0);
}

bool is_blocked(int number)
{
    sigset_t set;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0);
    return sigismember(&set, number);
}

bool is_pending(int number)
{
    sigset_t set;
    CHECK(sigpending(&set) == 0);
    return sigismember(&set, number);
}

/* Not an interval: on an emulated CPU a short one would leave no time between two handlers. */
void alarm_in(long microseconds)
{
    struct itimerval once = {.it_value.tv_usec = microseconds};
    CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
}
