/* A handler may leave by siglongjmp, even out of a blocked call, and nothing piles up or stays held. */
#include "tests/behaviour/support/behaviour.h"
#include "tests/behaviour/support/blocking.h"

#include <setjmp.h>

enum { JUMPS = 50 };

static sigjmp_buf landing;

static void jump(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    siglongjmp(landing, number);
}

static void out_of_blocked_call(void)
{
    if (sigsetjmp(landing, true) == 0) {
        alarm_in(300);
        wait_in_call();
        fail_now(__FILE__, __LINE__, "the call returned");
    }
    EXPECT(!is_blocked(SIGALRM));
}

static void out_of_raise(bool restore_mask)
{
    if (sigsetjmp(landing, restore_mask) == 0) {
        raise(SIGALRM);
        fail_now(__FILE__, __LINE__, "the handler returned");
    }
    EXPECT_EQUAL(is_blocked(SIGALRM), !restore_mask);
    unblock(SIGALRM);
}

void behaviour(void)
{
    static char alternate[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    on_signal(SIGALRM, jump, SA_RESTART | (this_round % 2 ? SA_ONSTACK : 0));
    for_each_blocking_call(out_of_blocked_call);
    for (int i = 0; i < JUMPS; i++)
        out_of_raise(i % 2);
}
