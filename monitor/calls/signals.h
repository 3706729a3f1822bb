/* What signals.c does for the other handlers. */
#ifndef LZBOX_MONITOR_CALLS_SIGNALS_H
#define LZBOX_MONITOR_CALLS_SIGNALS_H

#include "monitor/core/call.h"

/* Makes a tkill, tgkill or rt_tgsigqueueinfo. It does not check that the target is inside the sandbox. */
int64_t signals_send_to_thread(const struct call *call);

#endif
