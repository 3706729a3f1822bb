#include "crowd.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    STACK = 128 * 1024 /* too small for a huge page, which would count as the thread's memory */
};

static sem_t started;
static void (*first_work)(void);

static void *idle(void *unused)
{
    if (first_work)
        first_work();
    sem_post(&started);
    pause();
    return unused;
}

void add_threads(long count, void (*first)(void))
{
    pthread_attr_t attributes;
    if (sem_init(&started, 0, 0) != 0 || pthread_attr_init(&attributes) != 0 ||
        pthread_attr_setstacksize(&attributes, STACK) != 0)
        errx(1, "cannot prepare for threads");
    first_work = first;
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, idle, NULL) != 0 || sem_wait(&started) != 0)
            errx(1, "cannot start thread %ld", i);
    }
    pthread_attr_destroy(&attributes);
}

void add_mappings(long count)
{
    /* The kernel merges neighbours that have the same rights. */
    for (long i = 0; i < count; i++)
        if (mmap(NULL, PAGE, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
            err(1, "mapping %ld", i);
}

void add_descriptors(long count)
{
    for (long i = 0; i < count; i++)
        if (open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            err(1, "descriptor %ld", i);
}
