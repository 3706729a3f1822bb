/* The one place that maps between the two names of a path: the one that the program sees, and the host's.
 * Rules, reports and the kernel know only the host's.
 *
 * The map has the profile's redirects and private folders, each of which replaces a name as a walk reaches
 * it, and the root that the program has set with chroot. The real root stays, because the monitor needs the
 * real /proc. */
#ifndef LZBOX_MONITOR_PATHS_NAME_MAP_H
#define LZBOX_MONITOR_PATHS_NAME_MAP_H

#include "abi/operation.h"

#include <stdbool.h>
#include <stddef.h>

/* True if names are hidden or mapped. The kernel may then be given no path as the program wrote it. */
bool paths_are_virtual(void);

/* The host's name for this thread's root. It is empty for the host's own root. */
const char *name_map_root(void);

/* Returns the name that stands for exactly this one, or NULL. `source` gets a lasting copy of the name. */
const char *name_map_target(const char *name, size_t length, const char **source);

/* If ".." from this name leads to another folder than its own, returns the name there that stands for it. */
const char *name_map_source(const char *name, size_t length);

/* The two steps from a name of the host's to the one that the program sees. The first changes a name in a
 * private folder, in place. The second cuts off the root, and returns a name outside that as it is. */
char *name_map_unprivate(char name[NAME_SIZE]);
const char *name_map_below_root(const char *name);

/* Both steps. It may change `name`. */
const char *name_map_seen(char name[NAME_SIZE]);

#endif
