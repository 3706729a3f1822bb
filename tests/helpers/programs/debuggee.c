/* Sleeps in a function of a known name until a debugger sets `released`, and then makes mediated calls. */
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static volatile int released;

__attribute__((noinline)) static void wait_for_debugger(void)
{
    while (!released)
        usleep(1000);
}

__attribute__((noinline)) static void after_calls(void)
{
    if (puts("released") < 0)
        _exit(1);
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* under Yama, only an ancestor could attach */
    puts("waiting");
    fflush(stdout);
    wait_for_debugger();
    for (int i = 0; i < 24; i++)
        close(-1);
    after_calls();
    return 0;
}
