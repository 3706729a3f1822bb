/* The stack grows to its limit; the overflow is caught on an alternate stack, and is fatal without one. */
#include "tests/behaviour/support/behaviour.h"

#include <setjmp.h>
#include <sys/resource.h>

enum { STACK_LIMIT = 1 << 20 };

static sigjmp_buf landing;
static char *volatile fault_address;

static void caught(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    fault_address = info->si_addr;
    siglongjmp(landing, 1);
}

static void overflow(void)
{
    __asm__ volatile("1: sub $1016, %%rsp; push $0; jmp 1b" ::: "memory");
}

static void *overflow_and_recover(void *unused)
{
    static char memory[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL) == 0);
    if (sigsetjmp(landing, true) == 0)
        overflow();
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    return unused;
}

static void limit_stacks(void)
{
    pthread_attr_t small;
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){STACK_LIMIT, STACK_LIMIT}) == 0);
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, STACK_LIMIT / 8) == 0);
    CHECK(pthread_setattr_default_np(&small) == 0);
}

void behaviour(void)
{
    limit_stacks();
    on_signal(SIGSEGV, caught, SA_ONSTACK);
    signals_counted = 0;

    overflow_and_recover(NULL);
    uintptr_t used = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)fault_address;
    EXPECT(used > STACK_LIMIT / 2 && used < STACK_LIMIT + PAGE);
    join_thread(start_thread(overflow_and_recover, NULL));
    EXPECT_EQUAL(signals_counted, 2);

    EXPECT_EQUAL(WTERMSIG(in_child(overflow)), SIGSEGV);
}
