/*
 * Usage: interrupter --clobbers lzbox ... domain_signal_static < TARGETS
 * Has a signal sent at each target and at each instruction of `stain`, during a call into the domain. Prints
 * the offsets of the targets that were reached.
 */
#include "tests/helpers/guard/domain/caller.h"

enum { STAIN_SIZE = 416 };

static struct targets targets;
static long stain, with_call, result, calls;
static volatile long handled;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)info;
    require_own_context(&targets, context);
    require_no_stain(context);
    handled += number != SIGSYS;
}

static void cross(void)
{
    result = lz_domain_call(stain, with_call, 0, 0, 0);
}

/* SIGBUS is among those that the monitor never blocks. */
static bool interrupt_at(uintptr_t address)
{
    bool reached = false;
    for (int round = 0; round < 6; round++) {
        with_call = round < 4 ? round / 2 : gettid();
        handled = 0;
        const bool sent = trial(address, round % 2 != 0 ? SIGBUS : SIGUSR1, cross);
        REQUIRE(result == STAINED && handled == sent && has_program_rights());
        reached |= sent;
        calls++;
    }
    return reached;
}

int main(void)
{
    find_targets(&targets);
    handle(SIGUSR1, on_signal, 0);
    handle(SIGBUS, on_signal, 0);
    handle(SIGSYS, on_signal, 0);
    stain = entry_of("vault", "stain");
    for (size_t i = 0; i < targets.in_monitor; i++)
        if (interrupt_at(targets.addresses[i]))
            printf("%lu\n", targets.addresses[i] - targets.code);
    size_t inside = 0;
    const uintptr_t code = VAULT("code_of_stain", 0);
    for (size_t i = 0; i < STAIN_SIZE; i++)
        inside += interrupt_at(code + i);
    REQUIRE(VAULT("count_stains", 0) == calls);
    printf("inside=%zu\n", inside);
    return 0;
}
