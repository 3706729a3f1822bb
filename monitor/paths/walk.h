/* One try of a lookup: the walk along the text. Private to this folder. lookup.h says what the result must
 * be. */
#ifndef LZBOX_MONITOR_PATHS_WALK_H
#define LZBOX_MONITOR_PATHS_WALK_H

#include "monitor/paths/lookup.h"

#define NO_BASE SIZE_MAX

enum care {
    AS_WRITTEN,        /* looks for no link, and gives up at ".." */
    UP_TO_DESCRIPTORS, /* follows all links but a last /proc/self/fd/N */
    ALL_LINKS,
};

/* Fills in the answer. Returns 0, LOOK_AGAIN or a negative errno. */
int64_t walk_path(struct lookup *lookup, enum care care);

#endif
