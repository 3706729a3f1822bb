/* How much of each buffer a trace shows, and so how much the monitor has to copy. */
#ifndef LZBOX_CLI_LAUNCH_TRACE_LIMITS_H
#define LZBOX_CLI_LAUNCH_TRACE_LIMITS_H

#include "abi/syscall_table.h"

/* In bytes, by the type of the elements. A buffer of a type with no limit shows as its address. */
extern const uint16_t trace_limits[ARG_TYPES];

#endif
