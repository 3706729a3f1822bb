#include "partner.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

/* Both threads spin on `pending`, since a wake-up costs more than many calls. The alarm ends a stuck spin. */
enum { MOST_SECONDS = 60 };

static _Alignas(64) _Atomic int64_t pending;
static void (*work)(void);

static _Noreturn void *follow(void *unused)
{
    (void)unused;
    for (;;) {
        int64_t count = 0;
        while ((count = atomic_load(&pending)) == 0)
            __builtin_ia32_pause();
        for (; count > 0; count--)
            work();
        atomic_store(&pending, 0);
    }
}

void partner_start(long cpu, void (*run)(void))
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)cpu, &cpus);
    work = run;
    alarm(MOST_SECONDS);

    pthread_t thread;
    if (pthread_create(&thread, NULL, follow, NULL) != 0 ||
        pthread_setaffinity_np(thread, sizeof cpus, &cpus) != 0)
        errx(1, "cannot start a thread on CPU %ld", cpu);
}

void partner_begin(int64_t count)
{
    if (work)
        atomic_store(&pending, count);
}

void partner_wait(void)
{
    while (atomic_load(&pending) != 0)
        __builtin_ia32_pause();
}
