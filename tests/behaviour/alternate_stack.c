/* sigaltstack: who runs on it, what it reports, and who inherits it. */
#include "tests/behaviour/support/behaviour.h"

static char memory[1 << 16];
static const stack_t alternate = {.ss_sp = memory, .ss_size = sizeof memory};
static char *volatile handler_frame;

static stack_t current(void)
{
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    return stack;
}

static bool ran_on_it(void)
{
    return (uintptr_t)handler_frame - (uintptr_t)memory < sizeof memory;
}

static void note_frame(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    handler_frame = __builtin_frame_address(0);
}

static void nest(int number, siginfo_t *info, void *context)
{
    const stack_t *saved = &((ucontext_t *)context)->uc_stack;
    count_signal(number, info, context);
    EXPECT(saved->ss_sp == memory && saved->ss_size == sizeof memory);
    EXPECT_EQUAL(current().ss_flags, SS_ONSTACK);
    EXPECT_ERROR(sigaltstack(&alternate, NULL), EPERM);
    raise(SIGUSR2);
    EXPECT(ran_on_it() && handler_frame < (char *)__builtin_frame_address(0));
}

static void *thread_has_none(void *unused)
{
    EXPECT_EQUAL(current().ss_flags, SS_DISABLE);
    raise(SIGUSR2);
    EXPECT(!ran_on_it());
    return unused;
}

static void child_keeps_it(void)
{
    raise(SIGUSR2);
    EXPECT(ran_on_it());
}

void behaviour(void)
{
    EXPECT_EQUAL(current().ss_flags, SS_DISABLE);
    EXPECT_ERROR(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 100}, NULL), ENOMEM);
    EXPECT_ERROR(sigaltstack(&(stack_t){memory, 64, sizeof memory}, NULL), EINVAL);
    CHECK(sigaltstack(&alternate, NULL) == 0);
    EXPECT(current().ss_flags == 0 && current().ss_sp == memory && current().ss_size == sizeof memory);

    on_signal(SIGUSR2, note_frame, 0);
    raise(SIGUSR2);
    EXPECT(!ran_on_it());

    on_signal(SIGUSR1, nest, SA_ONSTACK);
    on_signal(SIGUSR2, note_frame, SA_ONSTACK);
    raise(SIGUSR1);
    EXPECT(ran_on_it());
    join_thread(start_thread(thread_has_none, NULL));
    EXPECT_EQUAL(in_child(child_keeps_it), 0);

    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    thread_has_none(NULL);
}
