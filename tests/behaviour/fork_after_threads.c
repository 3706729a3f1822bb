/* Threads that have ended leave no mappings behind for fork to copy. */
#include "tests/behaviour/support/behaviour.h"

enum { THREADS = 200, STACK_PAGES = 16, SLACK = THREADS / 2 };

static pthread_barrier_t barrier;
static size_t before;

static size_t count_mappings(void)
{
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    for (int letter = 0; letter != EOF; letter = fgetc(maps))
        count += letter == '\n';
    CHECK(fclose(maps) == 0);
    return count;
}

static void *meet(void *unused)
{
    pthread_barrier_wait(&barrier);
    return unused;
}

static bool is_alone(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

static void compare(void)
{
    EXPECT(count_mappings() < before + SLACK);
}

/* The later rounds show that new threads can use the freed places again. */
void behaviour(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    if (this_round % 8 != 0)
        return;
    char *stacks = map_pages((size_t)THREADS * STACK_PAGES, PROT_READ | PROT_WRITE);
    before = count_mappings();
    CHECK(pthread_barrier_init(&barrier, NULL, THREADS) == 0 && pthread_attr_init(&attributes) == 0);
    for (size_t i = 0; i < THREADS; i++) {
        CHECK(pthread_attr_setstack(&attributes, stacks + i * STACK_PAGES * PAGE,
                                    (size_t)STACK_PAGES * PAGE) == 0);
        CHECK(pthread_create(&threads[i], &attributes, meet, NULL) == 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    while (!is_alone())
        sched_yield();
    EXPECT_EQUAL(in_child(compare), 0);
    CHECK(munmap(stacks, (size_t)THREADS * STACK_PAGES * PAGE) == 0);
}
