/* A session of the program's own has job control, and its descriptors signal their owners. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <termios.h>

static pid_t start_in_group(pid_t group)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(pause());
    EXPECT_OK(setpgid(child, group));
    return child;
}

static void signals_its_owner(int fd, int peer, pid_t owner)
{
    const sigset_t wanted = only(SIGUSR1);
    EXPECT(fcntl(fd, F_SETOWN, owner) == 0 && fcntl(fd, F_GETOWN) == owner);
    EXPECT(fcntl(fd, F_SETSIG, SIGUSR1) == 0 && ioctl(fd, FIOASYNC, &(int){1}) == 0);
    EXPECT(write(peer, "x", 1) == 1 && sigwaitinfo(&wanted, NULL) == SIGUSR1);
}

static void lead_session(void)
{
    int ends[2];
    struct termios modes;
    const int master = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(setsid() > 0 && unlockpt(master) == 0 && signal(SIGTTOU, SIG_IGN) != SIG_ERR);
    const int terminal = open(ptsname(master), O_RDONLY);
    EXPECT_EQUAL(tcgetsid(terminal), getpid());
    EXPECT(tcgetattr(terminal, &modes) == 0 && tcsetattr(terminal, TCSADRAIN, &modes) == 0);
    EXPECT_ERROR(tcsetattr(open(".", O_RDONLY), TCSANOW, &modes), ENOTTY);

    /* A pipeline whose first process has ended is still a job. */
    const pid_t first = start_in_group(0), second = start_in_group(first);
    EXPECT(kill(first, SIGKILL) == 0 && wait_status(first) == SIGKILL);
    const pid_t third = start_in_group(first);
    EXPECT(tcsetpgrp(terminal, first) == 0 && tcgetpgrp(terminal) == first);
    EXPECT(setpriority(PRIO_PROCESS, second, 19) == 0 && getpriority(PRIO_PROCESS, second) == 19);
    EXPECT(killpg(first, SIGTERM) == 0 && wait_status(second) == SIGTERM && wait_status(third) == SIGTERM);
    EXPECT_ERROR(setpriority(PRIO_PROCESS, second, 19), ESRCH);
    EXPECT_ERROR(tcsetpgrp(terminal, first), ESRCH);
    EXPECT_ERROR(killpg(first, 0), ESRCH);
    EXPECT_OK(tcsetpgrp(terminal, getpgrp()));

    block(SIGUSR1);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    signals_its_owner(ends[0], ends[1], getpid());
    signals_its_owner(ends[1], ends[0], -getpgrp());
    EXPECT_ERROR(fcntl(ends[0], F_SETOWN, second), ESRCH);
    EXPECT(fcntl(terminal, F_SETFL, O_ASYNC) == 0 && fcntl(terminal, F_GETOWN) == -getpgrp());
    CHECK(signal(SIGHUP, SIG_IGN) != SIG_ERR && signal(SIGIO, SIG_IGN) != SIG_ERR);
}

void behaviour(void)
{
    EXPECT_EQUAL(in_child(lead_session), 0);
}
