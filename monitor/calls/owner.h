/* The owner of a descriptor: the process or group to which the kernel sends its SIGIO and SIGURG, or the
 * signal that F_SETSIG has chosen.
 *
 * Landlock checks these signals only if the owner was set inside the sandbox, and some kernels not even then
 * for a group. So the program may set only an owner that is inside, and may neither start nor change the
 * signals of a descriptor that came with an owner outside. */
#ifndef LZBOX_MONITOR_CALLS_OWNER_H
#define LZBOX_MONITOR_CALLS_OWNER_H

#include <stdbool.h>
#include <stdint.h>

/* F_SETOWN and F_SETOWN_EX. Each returns the call's result. */
int64_t owner_set(int32_t fd, int32_t who);
int64_t owner_set_typed(int32_t fd, uint64_t address);

/* Call this before a change to the signals of a pinned descriptor. Returns 0 or a negative errno. */
int64_t owner_require_inside(int32_t fd);

/* The same before O_ASYNC is set, which changes nothing if it is set already. */
int64_t owner_before_async(int32_t fd);

#endif
