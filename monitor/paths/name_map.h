/* The one place that maps between the two names of a path: the one that the program sees, and the host's.
 * Rules, reports and the kernel know only the host's.
 *
 * The map has the profile's redirects, each of which replaces a name as a walk reaches it, and the root that
 * the program has set with chroot. The real root stays, because the monitor needs the real /proc. */
#ifndef LZBOX_MONITOR_PATHS_NAME_MAP_H
#define LZBOX_MONITOR_PATHS_NAME_MAP_H

#include <stdbool.h>
#include <stddef.h>

/* True if names are hidden or mapped. The kernel may then be given no path as the program wrote it. */
bool paths_are_virtual(void);

/* The host's name for this thread's root. It is empty for the host's own root. */
const char *name_map_root(void);

/* Returns the name that stands for exactly this one, or NULL. `source` gets a lasting copy of the name. */
const char *name_map_target(const char *name, size_t length, const char **source);

/* Returns the name that the program sees for a name of the host's. One outside its root is returned as it is.
 */
const char *name_map_seen(const char *name);

#endif
