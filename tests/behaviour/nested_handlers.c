/* Handlers nest, each with its own mask; a signal that sa_mask holds back runs when the handler returns. */
#include "tests/behaviour/support/behaviour.h"

static char order[16];
static atomic_int noted;

static void note(char event)
{
    CHECK(noted < (int)sizeof order - 1);
    order[noted++] = event;
}

static void held_back(int number)
{
    note('h');
    EXPECT(is_blocked(number) && !is_blocked(SIGUSR1));
}

static void inner(int number)
{
    note('i');
    EXPECT(is_blocked(number) && is_blocked(SIGUSR1) && is_blocked(SIGHUP));
    block(SIGTERM); /* undone by the return */
}

static void outer(int number)
{
    note('(');
    raise(SIGHUP);
    raise(SIGUSR2);
    EXPECT(is_blocked(number) && is_pending(SIGHUP) && !is_blocked(SIGUSR2) && !is_blocked(SIGTERM));
    note(')');
}

static void expect_order(const char *wanted)
{
    order[noted] = '\0';
    EXPECT(strcmp(order, wanted) == 0);
    noted = 0;
}

static void first(int number)
{
    note(number == SIGUSR1 ? '1' : '2');
}

void behaviour(void)
{
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer, .sa_mask = only(SIGHUP)}, NULL) == 0);
    signal(SIGUSR2, inner);
    signal(SIGHUP, held_back);
    raise(SIGUSR1);
    expect_order("(i)h");

    /* When two become deliverable at once, the second frame lies on the first, so its handler runs first. */
    sigset_t both = only(SIGUSR1);
    sigaddset(&both, SIGUSR2);
    signal(SIGUSR1, first);
    signal(SIGUSR2, first);
    CHECK(sigprocmask(SIG_BLOCK, &both, NULL) == 0);
    raise(SIGUSR1);
    raise(SIGUSR2);
    CHECK(sigprocmask(SIG_UNBLOCK, &both, NULL) == 0);
    expect_order("21");
}
