/* The environment that the program starts with. */
#ifndef LZBOX_CLI_PROFILE_ENVIRONMENT_H
#define LZBOX_CLI_PROFILE_ENVIRONMENT_H

#include "cli/profile/variables.h"

/* Picks from `outer` what the profile keeps, and adds what it sets. NULL on an error. */
char **environment_build(struct context *context, const struct profile *profile, struct variables *variables,
                         char *const *outer);

/* The value of a variable, or NULL. */
const char *environment_get(char *const *environment, const char *name);

#endif
