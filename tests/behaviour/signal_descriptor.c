/* A blocked signal really is pending in the kernel, where signalfd finds it. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/signalfd.h>

void behaviour(void)
{
    sigset_t set = only(SIGUSR1);
    struct signalfd_siginfo info;
    on_signal(SIGUSR1, count_signal, 0);
    block(SIGUSR1);
    int fd = signalfd(-1, &set, SFD_NONBLOCK);
    EXPECT_ERROR(read(fd, &info, sizeof info), EAGAIN);

    CHECK(kill(getpid(), SIGUSR1) == 0);
    CHECK(read(fd, &info, sizeof info) == sizeof info);
    EXPECT(info.ssi_signo == SIGUSR1 && info.ssi_pid == (uint32_t)getpid());
    unblock(SIGUSR1);
    EXPECT_EQUAL(signals_counted, 0);
    CHECK(close(fd) == 0);
}
