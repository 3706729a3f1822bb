/* pthread_cancel unwinds a thread out of a blocked call, from inside a handler. */
#include "tests/behaviour/support/behaviour.h"
#include "tests/behaviour/support/blocking.h"

static _Atomic pid_t victim;
static atomic_bool cleaned_up;

static void clean_up(void *unused)
{
    (void)unused;
    cleaned_up = true;
}

static void *wait_for_ever(void *in_sigsuspend)
{
    sigset_t mask = only(SIGUSR1);
    pthread_cleanup_push(clean_up, NULL);
    victim = gettid();
    if (in_sigsuspend)
        sigsuspend(&mask);
    else
        wait_in_call();
    pthread_cleanup_pop(false);
    return NULL;
}

static void cancel(void *in_sigsuspend)
{
    victim = 0;
    cleaned_up = false;
    pthread_t thread = start_thread(wait_for_ever, in_sigsuspend);
    while (!victim)
        usleep(50);
    wait_until_asleep(victim);
    CHECK(pthread_cancel(thread) == 0);
    EXPECT(join_thread(thread) == PTHREAD_CANCELED);
    EXPECT(cleaned_up);
}

static void scenario(void)
{
    cancel(NULL);
}

void behaviour(void)
{
    for_each_blocking_call(scenario);
    cancel(&victim);
}
