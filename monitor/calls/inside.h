/* Whether a process or a process group is inside the sandbox. No other file decides that.
 *
 * Where Landlock has its signal scope, signal 0 reaches a process only if that is inside. Elsewhere the
 * command marks the sandbox: it sets the soft RLIMIT_LOCKS, which Linux has not used since 2.4, to a random
 * number. Every descendant inherits that, anybody can read it, and the monitor lets nobody change it.
 *
 * An answer is about the process that has the number now, so a number that is not in use must not be passed
 * on to the kernel. Under `signal_outside: true` every process and group counts as inside. */
#ifndef LZBOX_MONITOR_CALLS_INSIDE_H
#define LZBOX_MONITOR_CALLS_INSIDE_H

#include <stdbool.h>
#include <stdint.h>

/* For a positive pid or tid. Returns 0 if it is inside, -EPERM if it is outside, or -ESRCH. */
int64_t inside_process(int32_t pid);

/* The same for a process group that was made inside the sandbox. The group that lzbox was started in counts
 * as outside, since the caller's other processes may be in it. */
int64_t inside_group(int32_t group);

/* True if the process runs a monitor, of this sandbox or another. That is a guess under `signal_outside:
 * true`, so no guard may rest on it. */
bool inside_has_monitor(int32_t pid);

/* Passes on the result of one of those, and reports -EPERM as a refusal of "`what` `number`". */
int64_t inside_require(int64_t result, const char *what, int32_t number);

/* Returns the pid behind a pinned pidfd or folder /proc/PID, or a negative errno. */
int64_t inside_pid_of(int32_t fd);

/* Calls `visit` for each other process that /proc lists in the group, inside or not, or with a group of -1
 * for each but init. Returns 0 if any visit does, and else the last error, or -ESRCH. */
int64_t inside_each(int32_t group, int64_t (*visit)(int32_t pid, const void *data), const void *data);

#endif
