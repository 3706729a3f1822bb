/* The kernel marks the mutexes of a thread or process that ends, and needs access to them at that moment. */
#include "tests/behaviour/support/behaviour.h"

static pthread_mutex_t *mutex;

static void *lock_in_thread(void *unused)
{
    CHECK(pthread_mutex_lock(mutex) == 0);
    return unused;
}

static void lock_and_exit(void)
{
    lock_in_thread(NULL);
}

static void lock_and_die(void)
{
    lock_in_thread(NULL);
    raise(SIGTERM);
}

static void expect_abandoned(void)
{
    CHECK(pthread_mutex_trylock(mutex) == EOWNERDEAD);
    CHECK(pthread_mutex_consistent(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
}

void behaviour(void)
{
    pthread_mutexattr_t attributes;
    mutex = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(mutex != MAP_FAILED && pthread_mutexattr_init(&attributes) == 0);
    CHECK(pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0);
    CHECK(pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED) == 0);
    CHECK(pthread_mutex_init(mutex, &attributes) == 0);

    join_thread(start_thread(lock_in_thread, NULL));
    expect_abandoned();
    EXPECT_EQUAL(in_child(lock_and_exit), 0);
    expect_abandoned();
    EXPECT_EQUAL(WTERMSIG(in_child(lock_and_die)), SIGTERM);
    expect_abandoned();
    CHECK(munmap(mutex, PAGE) == 0);
}
