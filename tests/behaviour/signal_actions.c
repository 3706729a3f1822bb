/* sigaction and sigprocmask read back what was set, and refuse what the kernel refuses. */
#include "tests/behaviour/support/behaviour.h"

enum { MASK_SIZE = 8, VISIBLE_FLAGS = SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER };

static void reads_back(int number)
{
    struct sigaction set = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO | SA_RESTART}, old;
    set.sa_mask = only(SIGSYS);
    sigaddset(&set.sa_mask, SIGKILL);
    CHECK(sigaction(number, &set, &old) == 0);
    EXPECT(old.sa_handler == SIG_DFL && !(old.sa_flags & SA_ONSTACK));

    CHECK(sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &old) == 0);
    EXPECT(old.sa_sigaction == count_signal);
    EXPECT_EQUAL(old.sa_flags & VISIBLE_FLAGS, set.sa_flags);
    EXPECT(sigismember(&old.sa_mask, SIGSYS) && !sigismember(&old.sa_mask, SIGKILL));
    EXPECT(!sigismember(&old.sa_mask, SIGHUP));
}

void behaviour(void)
{
    const int numbers[] = {SIGHUP, SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV, SIGCHLD, SIGSYS, SIGRTMAX};
    for (size_t i = 0; i < COUNT(numbers); i++)
        reads_back(numbers[i]);

    uint64_t action[4] = {0}, mask = 0;
    EXPECT_ERROR(syscall(SYS_rt_sigaction, SIGKILL, action, NULL, MASK_SIZE), EINVAL);
    EXPECT_ERROR(syscall(SYS_rt_sigaction, SIGSTOP, action, NULL, MASK_SIZE), EINVAL);
    EXPECT_OK(syscall(SYS_rt_sigaction, SIGKILL, NULL, action, MASK_SIZE));
    EXPECT_ERROR(syscall(SYS_rt_sigaction, 0, NULL, action, MASK_SIZE), EINVAL);
    EXPECT_ERROR(syscall(SYS_rt_sigaction, 65, NULL, action, MASK_SIZE), EINVAL);
    EXPECT_ERROR(syscall(SYS_rt_sigaction, SIGHUP, NULL, action, 4), EINVAL);
    EXPECT_ERROR(syscall(SYS_rt_sigprocmask, 7, &mask, NULL, MASK_SIZE), EINVAL);
    EXPECT_OK(syscall(SYS_rt_sigprocmask, 7, NULL, &mask, MASK_SIZE));
    EXPECT_ERROR(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, NULL, 16), EINVAL);
    EXPECT_ERROR(syscall(SYS_rt_sigsuspend, &mask, 16), EINVAL);

    /* The new mask and the old one may share their memory. */
    mask = 1U << (SIGHUP - 1);
    EXPECT_OK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &mask, MASK_SIZE));
    EXPECT(mask == 0 && is_blocked(SIGHUP));
    unblock(SIGHUP);
}
