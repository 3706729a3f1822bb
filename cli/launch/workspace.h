/* What the shipped profiles for builds and package managers need done before the program starts. */
#ifndef LZBOX_CLI_LAUNCH_WORKSPACE_H
#define LZBOX_CLI_LAUNCH_WORKSPACE_H

#include "cli/profile/profile.h"

/* Writes a line to stderr if a shipped profile allows writing the working folder, and that is the home folder
 * or lies above it. */
void workspace_warn_of_home(struct context *context, const struct profile *profile);

/* Makes the folder that a shipped profile names as XDG_CACHE_HOME. Tools expect it to exist, and Landlock
 * would otherwise have to allow writing the nearest folder that does, which may be the home folder.
 * `environment` is the program's. Call it before plan_complete. */
void workspace_make_cache(struct context *context, const struct profile *profile, char *const *environment);

#endif
