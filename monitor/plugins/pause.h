/* Holds back the hooks of plugins that have a libc. A fork while one of them runs would leave the child with
 * locks that nobody releases, such as that of malloc. The same goes for destructors at exit.
 *
 * A hook sets its flag and then reads the pause; the pausing thread sets the pause and then reads every flag.
 * All four are sequentially consistent, so one of the two threads sees the other. */
#ifndef LZBOX_MONITOR_PLUGINS_PAUSE_H
#define LZBOX_MONITOR_PLUGINS_PAUSE_H

#include "monitor/plugins/state.h"

/* Lists a new task's state. */
void pause_add(struct plugin_state *state);

/* These bracket a hook. The first waits while another thread has paused the hooks. */
void pause_enter(struct plugin_state *state);

static inline void pause_leave(struct plugin_state *state)
{
    atomic_store_explicit(&state->in_libc, false, memory_order_release);
}

/* Returns true once no other thread is in such a hook. Unless it `insists`, gives up after about a second.
 * Either way the caller must call pause_end. No lock may be held. */
bool pause_others(bool insists);

/* Lets the hooks run again, except on the threads of `exiting`, if that is not 0. */
void pause_end(int32_t exiting);

#endif
