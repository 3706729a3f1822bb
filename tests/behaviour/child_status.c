/* A parent sees how its child ended: the exit code, or the very signal that killed it. */
#include "tests/behaviour/support/behaviour.h"

static int number;

static void exit_with_number(void)
{
    _exit(number);
}

static void exit_last_thread(void)
{
    syscall(SYS_exit, number);
}

static void *exit_all(void *unused)
{
    exit_with_number();
    return unused;
}

static void exit_from_other_thread(void)
{
    start_thread(exit_all, NULL);
    pause();
}

static void raise_number(void)
{
    raise(number);
}

static void killed_while_blocked(void)
{
    CHECK(mkfifo("fifo", 0600) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(open("fifo", O_RDONLY));
    wait_until_asleep(child);
    CHECK(kill(child, number) == 0);
    EXPECT_EQUAL(WTERMSIG(wait_status(child)), number);
    CHECK(unlink("fifo") == 0);
}

void behaviour(void)
{
    number = 255 - this_round;
    EXPECT_EQUAL(in_child(exit_with_number), W_EXITCODE(number, 0));
    EXPECT_EQUAL(in_child(exit_last_thread), W_EXITCODE(number, 0));
    EXPECT_EQUAL(in_child(exit_from_other_thread), W_EXITCODE(number, 0));

    const int fatal[] = {SIGHUP,  SIGILL,  SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
                         SIGKILL, SIGSEGV, SIGPIPE, SIGTERM, SIGSYS, SIGRTMAX};
    number = fatal[this_round % COUNT(fatal)];
    EXPECT_EQUAL(WTERMSIG(in_child(raise_number)), number);
    killed_while_blocked();
}
