/* The flags of clone and clone3 have their effects, and bad ones their errors. */
#include "tests/behaviour/support/behaviour.h"

#include <linux/sched.h>
#include <poll.h>
#include <sched.h>

static long clone3(struct clone_args arguments)
{
    return syscall(SYS_clone3, &arguments, sizeof arguments);
}

static void stores_ids(void)
{
    pid_t in_parent = 0, in_own = 0;
    int pidfd = -1, lowest = lowest_free_descriptor();
    pid_t child = (pid_t)clone3((struct clone_args){
        .flags = CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_PIDFD,
        .pidfd = (uintptr_t)&pidfd,
        .parent_tid = (uintptr_t)&in_parent,
        .child_tid = (uintptr_t)&in_own,
        .exit_signal = SIGCHLD,
    });
    if (child == 0)
        _exit(in_own != gettid());
    EXPECT(in_parent == child && in_own == 0);
    CHECK(pidfd == lowest);
    EXPECT_EQUAL(poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, -1), 1);
    EXPECT_EQUAL(wait_status(child), 0);
    CHECK(close(pidfd) == 0);
}

static void clears_handlers(void)
{
    on_signal(SIGUSR1, count_signal, 0);
    signal(SIGUSR2, SIG_IGN);
    pid_t child = (pid_t)clone3((struct clone_args){.flags = CLONE_CLEAR_SIGHAND, .exit_signal = SIGCHLD});
    if (child == 0) {
        EXPECT(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGUSR2, SIG_DFL) == SIG_IGN);
        finish();
    }
    EXPECT_EQUAL(wait_status(child), 0);
}

static int shared_word;

static int change_everything(void *unused)
{
    (void)unused;
    shared_word = 1;
    return signal(SIGUSR1, SIG_IGN) == SIG_ERR;
}

static void shares_handlers(int flag)
{
    static _Alignas(16) char stack[1 << 16];
    shared_word = 0;
    signal(SIGUSR1, SIG_DFL);
    EXPECT_EQUAL(wait_status(clone(change_everything, stack + sizeof stack, CLONE_VM | flag | SIGCHLD, NULL)),
                 0);
    EXPECT_EQUAL(shared_word, 1);
    EXPECT_EQUAL(signal(SIGUSR1, SIG_DFL), flag ? SIG_IGN : SIG_DFL);
}

static void refuses_nonsense(void)
{
    uint64_t longer[32] = {[31] = 1};
    EXPECT_ERROR(syscall(SYS_clone, CLONE_SIGHAND, 0, 0, 0, 0), EINVAL);
    EXPECT_ERROR(syscall(SYS_clone, CLONE_VM | CLONE_THREAD, 0, 0, 0, 0), EINVAL);
    EXPECT_ERROR(clone3((struct clone_args){.stack_size = PAGE}), EINVAL);
    EXPECT_ERROR(clone3((struct clone_args){.exit_signal = 1000}), EINVAL);
    EXPECT_ERROR(syscall(SYS_clone3, longer, 8), EINVAL);
    EXPECT_ERROR(syscall(SYS_clone3, longer, sizeof longer), E2BIG);
    EXPECT_ERROR(syscall(SYS_clone3, bad_address, sizeof(struct clone_args)), EFAULT);
}

void behaviour(void)
{
    stores_ids();
    clears_handlers();
    shares_handlers(0);
    shares_handlers(CLONE_SIGHAND);
    refuses_nonsense();
}
