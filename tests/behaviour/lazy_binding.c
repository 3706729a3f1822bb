/* ld.so restores a call's floating-point arguments with XRSTOR, which the scanner has to replace. */
#include "tests/behaviour/support/behaviour.h"

#include <math.h>

enum { CALLS = 300 };

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    for (volatile int i = 1; i <= CALLS; i++) {
        char text[64], wanted[64];
        double x = i;
        CHECK(fma(x, 3, 0.5) == 3 * x + 0.5 && hypot(3 * x, 4 * x) == 5 * x);
        snprintf(text, sizeof text, "%g %g %g %g %g %g %g %g", x, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, -x);
        snprintf(wanted, sizeof wanted, "%d 1.5 2.5 3.5 4.5 5.5 6.5 %d", i, -i);
        CHECK(strcmp(text, wanted) == 0);
    }
}

/* With LD_BIND_NOT, ld.so forgets each symbol that it finds, so every call is a first one. */
static void bind_every_time(void)
{
    EXPECT_OK(execute(this_program, (const char *[]){"test", "child", NULL},
                      (const char *[]){"LD_BIND_NOT=1", NULL}));
}

void behaviour(void)
{
    if (this_round % 8 == 0)
        EXPECT_EQUAL(in_child(bind_every_time), 0);
}
