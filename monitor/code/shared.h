/* Executable shared memory, as .NET and PHP use for their generated code.
 *
 * A shared page is never really executable, since it can change through another mapping. It runs out of line
 * (xol_area.h), which checks the page on every entry and so sees each change, but is slow. Where the monitor
 * can expect to see each write instead, a scanned private copy takes the page's place. Every other mapping of
 * that page is then write-protected, and the first write puts the shared page back.
 *
 * Safety rests on none of this: a write that is missed leaves the program running its own older, scanned
 * code. Each function needs code_lock. */
#ifndef LZBOX_MONITOR_CODE_SHARED_H
#define LZBOX_MONITOR_CODE_SHARED_H

#include "monitor/code/region.h"

#include <sys/stat.h>

/* Sets `object` and `era` for a new mapping of a pinned file, or with a negative `fd` of anonymous memory. */
void shared_identify(struct region *region, int32_t fd, const struct stat *status);

/* Call this when a region is mapped or protected as it says, before code_lock is released. Puts back the
 * copies that it could outdate, which may change the protection of any region that is listed for its object.
 */
void shared_announce(const struct region *region);

/* Tries to replace a page that is about to run by a copy. */
bool shared_copy(const struct region *page);

/* Puts back the shared pages in this range of addresses. */
void shared_restore(uint64_t start, uint64_t end);

/* The child will be able to write all shared memory unseen. */
void shared_before_fork(void);

#endif
