/* The first thread knows its stack, which grows as far as a limit that is raised after sites were rewritten.
 */
#include "tests/behaviour/support/behaviour.h"

#include <sys/resource.h>

enum { MEGABYTE = 1 << 20, USUAL_LIMIT = 8 * MEGABYTE, RAISED_LIMIT = 96 * MEGABYTE };

static void expect_stack_of(size_t limit)
{
    struct rlimit stack;
    CHECK(getrlimit(RLIMIT_STACK, &stack) == 0);
    if (stack.rlim_max < RAISED_LIMIT)
        skip("the hard limit on the stack is too low");
    stack.rlim_cur = limit;
    CHECK(setrlimit(RLIMIT_STACK, &stack) == 0);

    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &low, &size) == 0 && pthread_attr_destroy(&attributes) == 0);
    EXPECT(size <= limit && size > limit - MEGABYTE);
    EXPECT((uintptr_t)&stack - (uintptr_t)low < size);

    /* The kernel grows the stack for its own stores too. */
    EXPECT_OK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, (char *)low + MEGABYTE, sizeof(uint64_t)));
    *(volatile char *)low = 1;
}

static void grow(void)
{
    expect_stack_of(USUAL_LIMIT);
    expect_stack_of(RAISED_LIMIT);
}

void behaviour(void)
{
    EXPECT_ERROR(close(-1), EBADF); /* so that later rounds have a stub that could be in the way */
    EXPECT_EQUAL(in_child(grow), 0);
}
