/*
 * Usage: pauser COMMAND...
 * Traces a command that runs landing_static, and the children that it forks. A child asks for a trial with an
 * `int3`, at which %r12 points to a struct pause_request. When the thread reaches the first address it is
 * sent a signal. At the second, which is in the signal entry, it is held until another thread has rewritten
 * the frame.
 */
#include "tests/helpers/guard/pause_request.h"
#include "tests/helpers/guard/stress.h"

#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum { WAITS_MAX = 2000 };

static uint64_t request;
static bool sent;

static uint64_t peek(pid_t thread, size_t offset)
{
    return ptrace(PTRACE_PEEKDATA, thread, request + offset, NULL);
}

/* A child can be killed at any moment, so a failure here is no error. */
static void break_at(pid_t thread, uint64_t address)
{
    const size_t first = offsetof(struct user, u_debugreg);
    if (address != 0)
        ptrace(PTRACE_POKEUSER, thread, first, address);
    ptrace(PTRACE_POKEUSER, thread, first + 7 * sizeof address, address != 0);
}

static void await_rewrite(pid_t thread)
{
    const uint64_t passes = peek(thread, offsetof(struct pause_request, passes));
    for (int i = 0; i < WAITS_MAX && peek(thread, offsetof(struct pause_request, passes)) - passes < 2; i++)
        pause_for(10);
}

static void on_trap(pid_t thread)
{
    siginfo_t info = {0};
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETSIGINFO, thread, NULL, &info);
    if (info.si_code == SI_KERNEL && ptrace(PTRACE_GETREGS, thread, NULL, &registers) == 0) {
        request = registers.r12;
        sent = false;
        break_at(thread, peek(thread, offsetof(struct pause_request, signal_at)));
    } else if (info.si_code == TRAP_HWBKPT && peek(thread, offsetof(struct pause_request, over)) != 0) {
        break_at(thread, 0);
    } else if (info.si_code == TRAP_HWBKPT && !sent) {
        sent = true;
        ptrace(PTRACE_POKEDATA, thread, request + offsetof(struct pause_request, reached), 1);
        break_at(thread, peek(thread, offsetof(struct pause_request, pause_at)));
        tgkill(thread, thread, SIGUSR1);
    } else if (info.si_code == TRAP_HWBKPT) {
        break_at(thread, 0);
        await_rewrite(thread);
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1 && prctl(PR_SET_TIMERSLACK, 1) == 0);
    const pid_t first = fork_child();
    if (first == 0) {
        REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        execv(argv[1], argv + 1);
        return 127;
    }
    int status = wait_for(first);
    REQUIRE(ptrace(PTRACE_SETOPTIONS, first, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACEFORK) == 0);
    for (pid_t thread = first; thread != first || WIFSTOPPED(status); thread = waitpid(-1, &status, __WALL)) {
        REQUIRE(thread > 0);
        if (!WIFSTOPPED(status))
            continue;
        const int number = WSTOPSIG(status);
        if (number == SIGTRAP)
            on_trap(thread);
        ptrace(PTRACE_CONT, thread, NULL, number == SIGTRAP || number == SIGSTOP ? 0 : number);
    }
    return status != 0;
}
