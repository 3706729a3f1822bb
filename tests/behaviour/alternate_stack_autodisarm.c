/* SS_AUTODISARM takes the alternate stack away during a handler, and the return puts it back. */
#include "tests/behaviour/support/behaviour.h"

/* glibc 2.36 lacks the name, and the kernel's header clashes with glibc's. */
enum { AUTODISARM = INT_MIN };

static char first[1 << 16], second[1 << 16];

static void handler(int number, siginfo_t *info, void *context)
{
    stack_t now;
    count_signal(number, info, context);
    EXPECT((uintptr_t)&now - (uintptr_t)first < sizeof first);
    EXPECT_EQUAL(((ucontext_t *)context)->uc_stack.ss_flags, AUTODISARM);
    EXPECT_OK(sigaltstack(&(stack_t){.ss_sp = second, .ss_size = sizeof second}, &now));
    EXPECT_EQUAL(now.ss_flags, SS_DISABLE);
}

void behaviour(void)
{
    stack_t now;
    CHECK(sigaltstack(&(stack_t){first, AUTODISARM, sizeof first}, NULL) == 0);
    on_signal(SIGUSR1, handler, SA_ONSTACK);
    raise(SIGUSR1);
    EXPECT_EQUAL(signals_counted, this_round + 1);
    CHECK(sigaltstack(NULL, &now) == 0);
    EXPECT(now.ss_sp == first && now.ss_size == sizeof first && now.ss_flags == AUTODISARM);
}
