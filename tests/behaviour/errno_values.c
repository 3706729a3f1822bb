/* A failed call sets errno as the kernel does, and one that succeeds leaves it alone. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

void behaviour(void)
{
    int fd = open("/dev/null", O_RDONLY);
    EXPECT_ERROR(write(fd, "x", 1), EBADF);
    EXPECT_ERROR(ioctl(fd, TIOCGWINSZ, &(struct winsize){0}), ENOTTY);
    EXPECT_ERROR(ioctl(-1, FIONREAD, &(int){0}), EBADF);
    EXPECT_ERROR(fcntl(-1, F_GETFD), EBADF);
    EXPECT_ERROR(sendmsg(fd, &(struct msghdr){0}, 0), ENOTSOCK);
    EXPECT_ERROR(dup2(fd, -1), EBADF);
    EXPECT_ERROR(dup3(fd, fd, 0), EINVAL);
    EXPECT_ERROR(fchdir(fd), ENOTDIR);
    EXPECT_ERROR(waitpid(-1, NULL, 0), ECHILD);
    EXPECT_ERROR(prctl(PR_SET_PDEATHSIG, 1000L), EINVAL);
    EXPECT_ERROR(syscall(1000), ENOSYS);
    EXPECT_ERROR(syscall(-1), ENOSYS);

    errno = EDOM;
    EXPECT(chdir("..") == 0 && chdir("/proc/self/cwd") == 0 && close(fd) == 0 && getpid() > 0);
    EXPECT_EQUAL(errno, EDOM);
}
