/*
 * Usage: interrupted_static CALL SECRET < TARGETS, under interrupter
 * Makes one call again and again, and asks for a signal at each target in turn. Prints the offset of each
 * target in the monitor that the call reaches, and then counts.
 */
#include "tests/helpers/guard/targets.h"

enum { VISITS_MAX = 8, BIAS = 0x1000, SLOT = 100 };

struct trial {
    uint64_t number, arguments[4];
    uint64_t address, skips, signal;
    uint64_t result, sent;
};

/* interrupter.c says what the two `int3` mean. */
#define TRIAL(name, body)                                                                                    \
    FUNCTION(name, ".irp name, rbx, rbp, r12, r13, r14, r15, rdi\npush %\\name\n.endr\n"                     \
                   "mov (%rdi), %rax\nmov 16(%rdi), %rsi\nmov 24(%rdi), %rdx\nmov 32(%rdi), %r10\n"          \
                   "mov 40(%rdi), %r12\nmov 48(%rdi), %r13\nmov 56(%rdi), %r14\nmov 8(%rdi), %rdi\n"         \
                   "mov $8, %r8d\nmov $9, %r9d\nint3\n" body "\nint3\n"                                      \
                   "pop %rdi\nmov %rax, 64(%rdi)\nmov %r12, 72(%rdi)\n"                                      \
                   ".irp name, r15, r14, r13, r12, rbp, rbx\npop %\\name\n.endr\nret");                      \
    void name(struct trial *trial)

/* The instruction that moves into the stub gives a wrong number unless it runs exactly once. */
TRIAL(call_trial, "lea -0x1000(%rax), %eax\nsyscall");
TRIAL(xrstor_trial, "xrstor64 0x100(%rdi)");

static struct targets targets;
static struct trial trial;
static const char *secret;
static volatile sig_atomic_t handled[NSIG];

static void on_signal(int number, siginfo_t *info, void *context)
{
    REQUIRE(info->si_code == SI_TKILL);
    require_own_context(&targets, context);
    __asm__ volatile("pcmpeqd %%xmm0, %%xmm0\npxor %%xmm15, %%xmm15" : : : "xmm0", "xmm15");
    handled[number]++;
}

static long call(long number, uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth)
{
    trial.number = number + BIAS;
    memcpy(trial.arguments, (uint64_t[]){first, second, third, fourth}, sizeof trial.arguments);
    call_trial(&trial);
    return (long)trial.result;
}

/* Copies a string in, and may sleep. A second open would show in the descriptor's number. */
static void try_open(void)
{
    const int lowest = dup(STDIN_FILENO);
    REQUIRE(close(lowest) == 0);
    REQUIRE(call(SYS_open, (uintptr_t) "/dev/null", O_RDONLY, 0, 0) == lowest && close(lowest) == 0);
}

static void try_denied(void)
{
    REQUIRE(call(SYS_open, (uintptr_t)secret, O_RDONLY, 0, 0) == -EACCES);
}

/* The copy faults. */
static void try_bad_pointer(void)
{
    REQUIRE(call(SYS_open, PAGE, O_RDONLY, 0, 0) == -EFAULT);
}

static void try_delegated(void)
{
    REQUIRE(call(SYS_fcntl, STDIN_FILENO, F_DUPFD, SLOT, 0) == SLOT && close(SLOT) == 0);
}

/* Lets a second signal in while the monitor runs, so that a frame is pushed and taken back. */
static void try_unblock(void)
{
    const uint64_t other = UINT64_C(1) << (SIGUSR2 - 1);
    uint64_t old = 0;
    handled[SIGUSR2] = 0;
    REQUIRE(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &other, NULL, sizeof other) == 0);
    REQUIRE(tgkill(getpid(), gettid(), SIGUSR2) == 0);
    REQUIRE(call(SYS_rt_sigprocmask, SIG_UNBLOCK, (uintptr_t)&other, (uintptr_t)&old, sizeof old) == 0);
    REQUIRE(old == other && handled[SIGUSR2] == 1);
}

/* The child is not traced, so the second `int3` ends it. */
static void try_fork(void)
{
    const int status = wait_for((pid_t)call(SYS_fork, 0, 0, 0, 0));
    REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == SIGTRAP);
    REQUIRE(wait(NULL) < 0 && errno == ECHILD);
}

static void try_xrstor(void)
{
    static _Alignas(64) uint8_t area[4 * PAGE];
    trial.number = 0;
    trial.arguments[0] = (uintptr_t)area;
    xrstor_trial(&trial);
    REQUIRE(trial.result == 0);
}

static const struct {
    const char *name;
    void (*make)(void);
} calls[] = {
    {"open", try_open},           {"denied", try_denied},   {"bad_pointer", try_bad_pointer},
    {"delegated", try_delegated}, {"unblock", try_unblock}, {"fork", try_fork},
    {"xrstor", try_xrstor},
};

static bool interrupt(void (*make)(void), uintptr_t address, uint64_t skips, int signal)
{
    trial = (struct trial){.address = address, .skips = skips, .signal = signal};
    handled[signal] = 0;
    make();
    REQUIRE(handled[signal] == (sig_atomic_t)trial.sent && has_program_rights());
    return trial.sent;
}

static uint64_t interrupt_each_visit(void (*make)(void), uintptr_t address, int signal)
{
    uint64_t visits = 0;
    while (visits < VISITS_MAX && interrupt(make, address, visits, signal))
        visits++;
    return visits;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    void (*make)(void) = NULL;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(argv[1], calls[i].name) == 0)
            make = calls[i].make;
    REQUIRE(make != NULL);
    secret = argv[2];
    forbid_core_files();
    handle(SIGUSR1, on_signal, 0);
    handle(SIGUSR2, on_signal, 0);
    handle(SIGBUS, on_signal, 0);
    for (int i = 0; i < HOT; i++)
        interrupt(make, PAGE, 0, SIGUSR1);
    find_targets(&targets);

    size_t in_stubs = 0;
    for (size_t i = 0; i < targets.count; i++) {
        const uintptr_t address = targets.addresses[i];
        const uint64_t visits = interrupt_each_visit(make, address, SIGUSR1);
        /* SIGBUS goes another way, since the monitor never really blocks it. */
        if (visits > 0)
            interrupt_each_visit(make, address, SIGBUS);
        if (visits > 0 && i < targets.in_monitor)
            printf("%lu\n", address - targets.code);
        in_stubs += visits > 0 && i >= targets.in_monitor;
    }
    printf("in_stubs=%zu\n", in_stubs);
    return 0;
}
