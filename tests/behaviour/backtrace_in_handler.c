/* An unwinder walks from a handler, through the signal frame and the interrupted call, to its caller. */
#include "tests/behaviour/support/behaviour.h"
#include "tests/behaviour/support/blocking.h"
#include "tests/behaviour/support/objects.h"

#include <execinfo.h>

static void *volatile wanted_frame;
static atomic_bool found_it;

static void walk(int number, siginfo_t *info, void *context)
{
    void *frames[32];
    int count = backtrace(frames, COUNT(frames));
    for (int i = 0; i < count; i++) {
        EXPECT(is_own_code((uintptr_t)frames[i]));
        if (frames[i] == wanted_frame)
            found_it = true;
    }
    release_call();
    count_signal(number, info, context);
}

__attribute__((noinline)) static void scenario(void)
{
    wanted_frame = __builtin_return_address(0);
    found_it = false;
    alarm_in(300);
    EXPECT_OK(wait_in_call());
    EXPECT(found_it);
}

void behaviour(void)
{
    /* The first backtrace loads libgcc, which a handler must not do. */
    void *frame;
    CHECK(backtrace(&frame, 1) == 1);
    on_signal(SIGALRM, walk, SA_RESTART);
    for_each_blocking_call(scenario);
}
