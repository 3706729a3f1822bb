/* files.private. Each private folder is a new folder of the host's, and an entry of the name map that leads
 * there. A path below it that another rule names gets a second entry, which leads back to the real one. */
#ifndef LZBOX_CLI_PROFILE_PRIVATE_H
#define LZBOX_CLI_PROFILE_PRIVATE_H

#include "cli/profile/rules.h"
#include "cli/profile/variables.h"

bool private_add(struct context *context, struct variables *variables, const struct entry *entry,
                 struct rules *rules);

/* Call it once, when all other file rules and redirects are there. Without `make` it touches no file, and
 * only gives the rules their final form. If it fails, the caller still has to remove the folders that have a
 * `holder`. */
bool private_complete(struct context *context, bool make, struct rules *rules);

/* Returns the host's name for a path of the program's in which no link is left. */
const char *private_host_name(struct context *context, const struct rules *rules, const char *path);

#endif
