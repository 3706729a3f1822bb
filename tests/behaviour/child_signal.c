/* SIGCHLD carries the child's fate, and the flags that change it reach the kernel. */
#include "tests/behaviour/support/behaviour.h"

static siginfo_t seen;

static void note(int number, siginfo_t *info, void *context)
{
    seen = *info;
    count_signal(number, info, context);
}

static pid_t start_child(bool stop_first)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        if (stop_first)
            raise(SIGSTOP);
        _exit(7);
    }
    return child;
}

void behaviour(void)
{
    int status;
    signals_counted = 0;
    on_signal(SIGCHLD, note, SA_RESTART | SA_NOCLDSTOP);
    pid_t child = start_child(true);
    CHECK(waitpid(child, &status, WUNTRACED) == child);
    EXPECT(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
    CHECK(kill(child, SIGCONT) == 0);
    EXPECT_EQUAL(wait_status(child), W_EXITCODE(7, 0));
    EXPECT_EQUAL(signals_counted, 1);
    EXPECT(seen.si_pid == child && seen.si_code == CLD_EXITED && seen.si_status == 7);

    on_signal(SIGCHLD, note, SA_RESTART | SA_NOCLDWAIT);
    EXPECT_ERROR(waitpid(start_child(false), NULL, 0), ECHILD);
    signal(SIGCHLD, SIG_IGN);
    EXPECT_ERROR(waitpid(start_child(false), NULL, 0), ECHILD);
}
