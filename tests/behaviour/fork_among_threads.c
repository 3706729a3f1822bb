/* A child can make calls, whatever the other threads were doing in the monitor when it was forked. */
#include "tests/behaviour/support/behaviour.h"

enum { THREADS = 2, FORKS = 3 };

static atomic_bool done;

static void use_the_monitor(void)
{
    CHECK(munmap(map_pages(1, PROT_READ | PROT_EXEC), PAGE) == 0);
    on_signal(SIGUSR1, count_signal, 0);
    int fd = open("../../dev/null", O_RDONLY);
    CHECK(fd >= 0 && close(fd) == 0);
}

static void *keep_busy(void *unused)
{
    while (!done)
        use_the_monitor();
    return unused;
}

void behaviour(void)
{
    pthread_t threads[THREADS];
    done = false;
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(keep_busy, NULL);
    for (int i = 0; i < FORKS; i++)
        EXPECT_EQUAL(in_child(use_the_monitor), 0);
    done = true;
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}
