/* Each action of a program's own seccomp filter, on a free call, a mediated one and a refused one. */
#include "tests/behaviour/support/filters.h"

#include <linux/audit.h>
#include <ucontext.h>

static long number;
static uint32_t action;
static siginfo_t seen;
static greg_t seen_rip, seen_rax;

/* Each of the three calls fails for its argument if it is made. */
static long make_call(void)
{
    return syscall(number, -1L, -1L, -1L, -1L, -1L, -1L);
}

static void errors(void)
{
    make_call();
    const int unfiltered = errno;
    EXPECT_OK(filter_call(number, SECCOMP_RET_LOG, 0));
    EXPECT_ERROR(make_call(), unfiltered);
    EXPECT_OK(filter_call(number, SECCOMP_RET_TRACE | 7, 0));
    EXPECT_ERROR(make_call(), ENOSYS);
    EXPECT_OK(filter_call(number, SECCOMP_RET_USER_NOTIF, 0));
    EXPECT_ERROR(make_call(), ENOSYS);
    EXPECT_OK(filter_call(number, SECCOMP_RET_ERRNO | EDOM, 0));
    EXPECT_OK(filter_call(number, SECCOMP_RET_TRACE, 0));
    for (int i = 0; i < 12; i++)
        EXPECT_ERROR(make_call(), EDOM);
    EXPECT_OK(filter_call(number, SECCOMP_RET_ERRNO | 0, 0));
    EXPECT_EQUAL(make_call(), 0);
    EXPECT_OK(filter_call(number, SECCOMP_RET_ERRNO | 5000, 0));
    EXPECT_ERROR(make_call(), 4095);
    finish();
}

static void answer(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    seen = *info;
    seen_rip = registers[REG_RIP];
    seen_rax = registers[REG_RAX];
    registers[REG_RAX] = 77;
}

static void trap(void)
{
    on_signal(SIGSYS, answer, 0);
    EXPECT_OK(filter_call(number, SECCOMP_RET_TRAP | 0x1234, 0));
    EXPECT_OK(filter_call(number, SECCOMP_RET_ERRNO | EDOM, 0));
    for (int i = 0; i < 12; i++) {
        seen = (siginfo_t){0};
        EXPECT_EQUAL(make_call(), 77);
        EXPECT(seen.si_signo == SIGSYS && seen.si_code == 1 && seen.si_errno == 0x1234);
        EXPECT(seen.si_syscall == number && seen.si_arch == AUDIT_ARCH_X86_64 && seen_rax == number);
        EXPECT((greg_t)seen.si_call_addr == seen_rip && (uintptr_t)seen_rip - (uintptr_t)syscall < 64);
    }
    finish();
}

static void *call_filtered(void *unused)
{
    CHECK(filter_call(number, action, 0) == 0);
    make_call();
    _exit(3);
    return unused;
}

static void alone(void)
{
    on_signal(SIGSYS, count_signal, 0);
    if (action == SECCOMP_RET_TRAP)
        block(SIGSYS);
    call_filtered(NULL);
}

static void on_a_thread(void)
{
    on_signal(SIGSYS, count_signal, 0);
    join_thread(start_thread(call_filtered, NULL));
    _exit(signals_counted);
}

static bool dies(void (*body)(void))
{
    const int status = in_child(body);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

void behaviour(void)
{
    static const long numbers[] = {SYS_fsync, SYS_mkdir, SYS_kcmp};
    static const uint32_t unknown = 0x00010000;
    number = numbers[this_round % COUNT(numbers)];
    EXPECT_OK(prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L));
    make_call(); /* so that later rounds start with a rewritten site */
    EXPECT_EQUAL(in_child(errors), 0);
    EXPECT_EQUAL(in_child(trap), 0);
    action = SECCOMP_RET_TRAP;
    EXPECT(dies(alone));
    action = SECCOMP_RET_KILL_THREAD;
    EXPECT(dies(alone));
    EXPECT_EQUAL(in_child(on_a_thread), 0);
    action = SECCOMP_RET_KILL_PROCESS;
    EXPECT(dies(on_a_thread));
    action = unknown;
    EXPECT(dies(on_a_thread));
}
