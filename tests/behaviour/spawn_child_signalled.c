/* A child that shares its parent's memory, as that of posix_spawn does, can die of a signal in any call. The
 * parent goes on. */
#include "tests/behaviour/support/behaviour.h"

#include <sched.h>

enum { CHILDREN = 10, STACK_PAGES = 16 };

static void *page;

static int make_calls(void *microseconds)
{
    struct sigaction action;
    signal(SIGALRM, SIG_DFL);
    alarm_in(*(long *)microseconds);
    while (sigaction(SIGUSR1, NULL, &action) == 0 && close(open(".", O_RDONLY)) == 0 &&
           mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0 && mprotect(page, PAGE, PROT_READ) == 0)
        continue;
    return 1;
}

void behaviour(void)
{
    static _Alignas(16) char stack[STACK_PAGES * PAGE];
    page = map_pages(1, PROT_READ);
    for (long i = 0; i < CHILDREN; i++) {
        long microseconds = 100 + 13 * i + this_round;
        const pid_t child =
            clone(make_calls, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &microseconds);
        EXPECT_EQUAL(wait_status(child), SIGALRM);
    }
    CHECK(munmap(page, PAGE) == 0);
}
