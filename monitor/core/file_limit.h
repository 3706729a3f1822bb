/* RLIMIT_NOFILE. The kernel's soft limit is the program's, so that free calls fail where they would natively.
 * The monitor raises it for a moment to get a number above it. See also abi/descriptor_room.h. */
#ifndef LZBOX_MONITOR_CORE_FILE_LIMIT_H
#define LZBOX_MONITOR_CORE_FILE_LIMIT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

/* Raises the soft limit to the hard one, and returns the limit as it was. A task that shares its table needs
 * the monitor's turn for this. file_limit_lower must follow, after calls that do not wait for anybody. */
struct rlimit file_limit_raise(void);
void file_limit_lower(struct rlimit before);

/* While this is on, no thread of the process raises the limit, so execve cannot make that last. */
void file_limit_freeze(bool on);

/* prlimit64 as the program sees it. `wanted` may be NULL. */
int64_t file_limit_exchange(int32_t pid, const struct rlimit *wanted, struct rlimit *old);

#endif
