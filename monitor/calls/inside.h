/* Whether a process or a process group is inside the sandbox. No other file decides that.
 *
 * Landlock's signal scope answers it: signal 0 reaches a process only if that is inside. An answer is about
 * the process that has the number now, so a number that is not in use must not be passed on to the kernel.
 * Under `signal_outside: true` every process and group counts as inside. */
#ifndef LZBOX_MONITOR_CALLS_INSIDE_H
#define LZBOX_MONITOR_CALLS_INSIDE_H

#include <stdbool.h>
#include <stdint.h>

/* For a positive pid or tid. Returns 0 if it is inside, -EPERM if it is outside, or -ESRCH. */
int64_t inside_process(int32_t pid);

/* The same for a process group that was made inside the sandbox. The group that lzbox was started in counts
 * as outside, since the caller's other processes may be in it. */
int64_t inside_group(int32_t group);

/* Passes on the result of one of those, and reports -EPERM as a refusal of "`what` `number`". */
int64_t inside_require(int64_t result, const char *what, int32_t number);

#endif
