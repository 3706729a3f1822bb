/* Threads start, make calls side by side, and end, each with its own results and its own TLS. */
#include "tests/behaviour/support/behaviour.h"

enum { THREADS = 8, CALLS = 10 };

static _Thread_local intptr_t own;
static pthread_barrier_t all_started;

static void *work(void *index)
{
    char name[16];
    own = (intptr_t)index;
    snprintf(name, sizeof name, "thread-%d", (int)own);
    EXPECT(gettid() != getpid());
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < CALLS; i++) {
        write_file(name, name, 0600);
        EXPECT(file_holds(name, name));
        EXPECT_ERROR(chdir(own % 2 ? name : "missing"), own % 2 ? ENOTDIR : ENOENT);
        CHECK(unlink(name) == 0);
    }
    if (own % 2)
        pthread_exit((void *)own);
    return (void *)own;
}

void behaviour(void)
{
    pthread_t threads[THREADS];
    CHECK(pthread_barrier_init(&all_started, NULL, THREADS) == 0);
    for (intptr_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(work, (void *)i);
    for (intptr_t i = 0; i < THREADS; i++)
        EXPECT_EQUAL(join_thread(threads[i]), i);
    CHECK(pthread_barrier_destroy(&all_started) == 0);
}
