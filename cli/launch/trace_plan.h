/* What the monitor is to copy for a trace: which calls, and how much of each buffer. */
#ifndef LZBOX_CLI_LAUNCH_TRACE_PLAN_H
#define LZBOX_CLI_LAUNCH_TRACE_PLAN_H

#include "abi/hooks.h"
#include "cli/options/options.h"

/* In bytes, by the type of the elements. A buffer of a type with no limit shows as its address. */
extern const uint16_t trace_limits[ARG_TYPES];

bool trace_plan(struct context *context, const struct options *options, struct hooks *hooks);

#endif
