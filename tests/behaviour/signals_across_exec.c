/* execve keeps the mask, pending signals and ignored signals; it resets handlers and the alternate stack. */
#include "tests/behaviour/support/behaviour.h"

static sighandler_t handler_of(int number)
{
    struct sigaction action;
    CHECK(sigaction(number, NULL, &action) == 0);
    return action.sa_handler;
}

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    for (int number = 1; number <= SIGSYS; number++) {
        this_case = sigabbrev_np(number);
        bool held = number == SIGHUP || number == SIGSYS;
        EXPECT_EQUAL(is_blocked(number), held || number == SIGSEGV);
        EXPECT_EQUAL(is_pending(number), held);
        EXPECT_EQUAL(handler_of(number), number == SIGPIPE || number == SIGBUS ? SIG_IGN : SIG_DFL);
    }
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    EXPECT_EQUAL(stack.ss_flags, SS_DISABLE);
}

static void set_up_and_exec(void)
{
    static char memory[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL) == 0);
    on_signal(SIGUSR1, count_signal, SA_ONSTACK);
    on_signal(SIGTRAP, count_signal, 0);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGBUS, SIG_IGN);
    block(SIGHUP);
    block(SIGSYS);
    block(SIGSEGV);
    raise(SIGHUP);
    raise(SIGSYS);
    EXPECT_OK(execl(this_program, "test", "child", NULL));
}

void behaviour(void)
{
    /* Children start with their parent's counts, so only the parent can make libc's execve hot. */
    EXPECT_ERROR(execl("missing", "missing", NULL), ENOENT);
    if (this_round % 8 == 0)
        EXPECT_EQUAL(in_child(set_up_and_exec), 0);
}
