/* The brk heap grows far and shrinks, with no stub or monitor memory in its way. */
#include "tests/behaviour/support/behaviour.h"

static char *set_break(char *end)
{
    return (char *)syscall(SYS_brk, end);
}

void behaviour(void)
{
    enum { FAR = 256 << 20 };
    char *start = set_break(NULL);
    CHECK(set_break(start + FAR) == start + FAR);
    volatile char *last = start + FAR - 1;
    EXPECT_EQUAL(*last, 0); /* the previous round's byte is gone */
    *last = 1;
    EXPECT_EQUAL(set_break(start), start);

    /* A refusal returns the break as it is. */
    EXPECT_EQUAL(set_break(bad_address), start);
    EXPECT_EQUAL(set_break((char *)(1UL << 62)), start);
}
