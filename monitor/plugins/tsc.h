/* RDTSC and RDTSCP, for a plugin that asks: the kernel makes them fault, and the monitor answers. */
#ifndef LZBOX_MONITOR_PLUGINS_TSC_H
#define LZBOX_MONITOR_PLUGINS_TSC_H

#include "monitor/core/call.h"

#include <stdbool.h>

/* Makes both instructions fault in this thread and its children. */
bool tsc_trap(void);

/* After a protection fault, with signals unblocked. If it was at one of the two, emulates it and returns
 * true. */
bool tsc_trapped(void);

/* The handler of PR_GET_TSC and PR_SET_TSC. */
int64_t tsc_prctl(const struct call *call);

#endif
