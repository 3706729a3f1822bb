/* A vfork child borrows its parent's memory, but has its own handlers, mask, descriptors and folder. */
#include "tests/behaviour/support/behaviour.h"

enum ending { EXITS, EXECS, FAILS_TO_EXEC, IS_KILLED };

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    _exit(5);
}

static void borrow(enum ending ending, int fd)
{
    raise(SIGUSR1);
    signal(SIGUSR1, SIG_DFL);
    block(SIGHUP);
    CHECK(close(fd) == 0 && chdir("/") == 0);
    if (ending == IS_KILLED)
        raise(SIGKILL);
    if (ending != EXITS)
        execl(ending == EXECS ? this_program : "/missing", "test", "child", NULL);
    _exit(ending == EXITS ? 4 : errno);
}

static int status_after(enum ending ending)
{
    int fd = open("file", O_RDONLY | O_CREAT, 0600);
    signals_counted = 0;
    pid_t child = vfork();
    if (child == 0)
        borrow(ending, fd);

    EXPECT_EQUAL(signals_counted, 1);
    raise(SIGUSR1);
    EXPECT(signals_counted == 2 && !is_blocked(SIGHUP));
    EXPECT_OK(close(fd));
    EXPECT_OK(unlink("file"));
    return wait_status(child);
}

void behaviour(void)
{
    on_signal(SIGUSR1, count_signal, 0);
    EXPECT_EQUAL(status_after(EXITS), W_EXITCODE(4, 0));
    EXPECT_EQUAL(status_after(EXECS), W_EXITCODE(5, 0));
    EXPECT_EQUAL(status_after(FAILS_TO_EXEC), W_EXITCODE(ENOENT, 0));
    EXPECT_EQUAL(status_after(IS_KILLED), SIGKILL);
}
