/* Wherever in a call a signal lands, the handler sees the program's own code, and the call stays whole. */
#include "tests/behaviour/support/machine.h"
#include "tests/behaviour/support/objects.h"

enum { SIGNALS = 60 };

SITE(long_site, "", "mov $3, %eax");
SITE(counting_site, "", "inc %rsi"); /* shows an instruction that ran twice, or not at all */

static void inspect(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    CHECK(is_own_code(((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]));
    machine_scramble();
    EXPECT_ERROR(close(-1), EBADF);
    count_signal(number, info, context);
    errno = saved_errno;
}

void behaviour(void)
{
    on_signal(SIGALRM, inspect, this_round % 2 ? SA_RESTART : 0);
    struct machine start = machine_for_close();
    for (int i = 0; i < SIGNALS; i++) {
        int before = signals_counted;
        alarm_in(1 + i);
        do {
            expect_clean_call(&long_site, &start, -EBADF);
            expect_clean_call(&counting_site, &start, -EBADF);
            /* A call that cannot block never fails with EINTR. */
            EXPECT_OK(chdir("."));
        } while (signals_counted == before);
        EXPECT_EQUAL(signals_counted, before + 1);
    }
}
