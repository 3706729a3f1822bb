/* Handlers need not return in order: user-level threads park one frame and resume another. */
#include "tests/behaviour/support/behaviour.h"

#include <ucontext.h>

static ucontext_t parked[2];
static atomic_int returned;

static void switch_away(int number)
{
    int self = number == SIGUSR2;
    CHECK(swapcontext(&parked[self], &parked[!self]) == 0);
    returned = returned * 10 + self + 1;
}

static void second_thread(void)
{
    raise(SIGUSR2);
}

void behaviour(void)
{
    static char stack[1 << 16];
    ucontext_t end;
    returned = 0;
    signal(SIGUSR1, switch_away);
    signal(SIGUSR2, switch_away);
    CHECK(getcontext(&parked[1]) == 0);
    parked[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    parked[1].uc_link = &end;
    makecontext(&parked[1], second_thread, 0);

    raise(SIGUSR1);
    EXPECT_EQUAL(returned, 1);
    CHECK(swapcontext(&end, &parked[1]) == 0);
    EXPECT_EQUAL(returned, 12);
    EXPECT(!is_blocked(SIGUSR1) && !is_blocked(SIGUSR2));
}
