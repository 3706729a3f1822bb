/* Built-in rules for files that have more names than the profile knows of. */
#ifndef LZBOX_CLI_PROFILE_ALIASES_H
#define LZBOX_CLI_PROFILE_ALIASES_H

#include "cli/profile/inherited.h"
#include "cli/profile/mounts.h"
#include "cli/profile/rules.h"

/* Marks with ACCESS_ALIASED what can be written through another mount, a mount's layers or image, or an
 * inherited descriptor, and each mount other than the root whose layers or image cannot be found. If a
 * rename can take such a mount elsewhere, all that can be written is marked. Also
 * carries the protection of lzbox's own files over to their other names, and denies each /proc/PID file that
 * is mounted under a name of its own. Call it once all write rules are there. */
void aliases_add(struct context *context, const mount_list *mounts, const inherited_list *inherited,
                 struct rules *rules);

#endif
