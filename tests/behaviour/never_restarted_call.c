/* Some calls fail with EINTR in spite of SA_RESTART. */
#include "tests/behaviour/support/behaviour.h"

#include <poll.h>
#include <sys/epoll.h>
#include <time.h>

/* A signal may come before the call has begun, so there is always another on its way. */
static void count_and_repeat(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    alarm_in(20000);
}

#define EXPECT_INTERRUPTED(call) (alarm_in(300), EXPECT_ERROR(call, EINTR), alarm_in(0))

void behaviour(void)
{
    on_signal(SIGALRM, count_and_repeat, SA_RESTART);
    int epoll = epoll_create1(0);
    sigset_t never_sent = only(SIGUSR1);
    struct timespec left = {0};

    EXPECT_INTERRUPTED(pause());
    EXPECT_INTERRUPTED(poll(NULL, 0, -1));
    EXPECT_INTERRUPTED(select(0, NULL, NULL, NULL, NULL));
    EXPECT_INTERRUPTED(epoll_wait(epoll, &(struct epoll_event){0}, 1, -1));
    EXPECT_INTERRUPTED(sigwaitinfo(&never_sent, NULL));
    EXPECT_INTERRUPTED(nanosleep(&(struct timespec){.tv_sec = 1000}, &left));
    EXPECT(left.tv_sec > 0 && left.tv_sec <= 1000);
    CHECK(close(epoll) == 0);
}
