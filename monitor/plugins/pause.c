/* Pauses the hooks that have a libc, for a fork or an exit. See pause.h. */
#include "monitor/plugins/pause.h"

#include <time.h>

#define NAP_NS 50000
#define FIRST_NAPS 32
#define LAST_NAPS 8192 /* for a thread that does not insist */

static struct plugin_state *_Atomic newest;       /* the list only grows */
static struct lock pause_lock;                    /* is held from pause_others to pause_end */
static const struct plugin_state *_Atomic pauser; /* NULL while hooks may run */
static _Atomic int32_t exited;                    /* the process whose destructors have run */

static void nap(void)
{
    AS_MONITOR(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS});
}

void pause_add(struct plugin_state *state)
{
    state->task = task_self();
    for (state->older = newest; !atomic_compare_exchange_weak(&newest, &state->older, state);)
        continue;
}

void pause_enter(struct plugin_state *state)
{
    for (;;) {
        state->in_libc = true;
        const struct plugin_state *other = pauser;
        if ((other == NULL || other == state) && exited != task_self()->pid)
            return;
        state->in_libc = false;
        nap();
    }
}

/* A task that is no longer counted may have been killed in a hook. */
static bool any_in_libc(void)
{
    for (const struct plugin_state *state = newest; state != NULL; state = state->older)
        if (state->in_libc && state->task->pool.counted)
            return true;
    return false;
}

/* A hook may be waiting for one that the pause holds back. So the pause is lifted now and then, ever more
 * rarely. */
bool pause_others(bool insists)
{
    if (!settings.hooks->has_libc)
        return true;
    lock(&pause_lock);
    for (uint64_t naps = FIRST_NAPS; insists || naps <= LAST_NAPS; naps *= 2) {
        pauser = plugin_state();
        for (uint64_t i = 0; i < naps; i++, nap())
            if (!any_in_libc())
                return true;
        pauser = NULL;
        nap();
        nap();
    }
    return false;
}

void pause_end(int32_t exiting)
{
    if (!settings.hooks->has_libc)
        return;
    if (exiting != 0)
        exited = exiting;
    pauser = NULL;
    unlock(&pause_lock);
}
