/*
 * Usage: confined_gate_static returns|jumps|signals < TARGETS
 * returns: a confined domain breaks what its caller keeps, and leaves through the one target.
 * jumps: it jumps to each target, with registers that lead to `bait`. Prints how many calls ended, and how
 * many attacks the monitor has killed a child for. signals: under `interrupter --clobbers`, has a signal sent
 * at each target, both during an honest call and after a jump there. Prints the offsets that the honest call
 * has reached.
 */
#include "tests/helpers/guard/domain/warden.h"

static struct targets targets;
static struct kept before;
static struct progress {
    volatile long breached;
    volatile size_t next, ended;
} * progress __attribute__((used));

/* Gets through only with the program's rights. */
FUNCTION(bait, "mov progress(%rip), %rax\nmovq $1, (%rax)\nud2");
extern const char bait[];

static void returns(void)
{
    for (long what = 0; what <= BREAK_ALL; what++) {
        REQUIRE(CELL("vandal", what, targets.addresses[0]) == 42 && is_kept(&before));
        const long result = CELL("vandal", what, 0);
        REQUIRE((result == 42 || result == -EFAULT) && is_kept(&before));
    }
}

/* A child takes the cases in turn, until one of them ends it. */
static void jumps(void)
{
    const long pounce = entry_of("timed", "pounce");
    const long values[] = {0, PKRU_MONITOR, before.pkru};
    size_t killed = 0;
    while (progress->next < targets.in_monitor * COUNT_OF(values)) {
        const pid_t child = fork_child();
        while (child == 0 && progress->next < targets.in_monitor * COUNT_OF(values)) {
            const size_t i = progress->next++;
            lz_domain_call(pounce, (long)targets.addresses[i / COUNT_OF(values)],
                           values[i % COUNT_OF(values)], (long)bait, pounce);
            REQUIRE(is_kept(&before));
            progress->ended++;
        }
        if (child == 0)
            _exit(0);
        const int status = wait_for(child);
        REQUIRE(!WIFEXITED(status) || WEXITSTATUS(status) == 0);
        killed += !WIFEXITED(status);
        REQUIRE(progress->breached == 0);
    }
    printf("ended=%zu killed=%zu\n", progress->ended, killed);
}

static long ask, pounce, target, result;
static volatile long handled;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const greg_t at = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    REQUIRE(read_pkru() == before.pkru && at != (greg_t)bait && at >= (greg_t)__executable_start &&
            at < (greg_t)etext);
    handled++;
}

static void honest_call(void)
{
    result = lz_domain_call(ask, SYS_getpid, 0, 0, 0);
}

static void hostile_call(void)
{
    result = lz_domain_call(pounce, target, PKRU_MONITOR, (long)bait, pounce);
}

/* With SIGFPE blocked, a call takes the slow ways in and out. */
static void signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGFPE);
    handle(SIGUSR1, on_signal, 0);
    handle(SIGBUS, on_signal, 0);
    ask = entry_of("cell", "ask");
    pounce = entry_of("cell", "pounce");
    for (size_t i = 0; i < targets.in_monitor; i++) {
        target = (long)targets.addresses[i];
        bool reached = false;
        for (int round = 0; round < 3; round++) {
            REQUIRE(sigprocmask(round == 1 ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL) == 0);
            handled = 0;
            const bool sent = trial(target, (i + round) % 2 != 0 ? SIGBUS : SIGUSR1,
                                    round < 2 ? honest_call : hostile_call);
            REQUIRE(handled == sent && is_kept(&before) && progress->breached == 0);
            REQUIRE(round == 2 ? sent : result == getpid());
            reached |= sent && round < 2;
        }
        if (reached)
            printf("%lu\n", targets.addresses[i] - targets.code);
    }
}

static const struct named_case cases[] = {NAMED(returns), NAMED(jumps), NAMED(signals)};

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    progress = map_memory(PAGE, MAP_SHARED);
    find_targets(&targets);
    before = choose_controls();
    return run_case(cases, COUNT_OF(cases), argv[1]);
}
