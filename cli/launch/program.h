/* Finds PROGRAM, and the other files that it takes to start it. */
#ifndef LZBOX_CLI_LAUNCH_PROGRAM_H
#define LZBOX_CLI_LAUNCH_PROGRAM_H

#include "cli/profile/rules.h"

/* Searches the PATH of `environment` as execvp does. Returns 0, EXIT_CANNOT_RUN or EXIT_NOT_FOUND. */
int program_find(struct context *context, const char *name, char *const *environment, const char **path);

/* Adds exec rules for the program, its #! interpreters, what they ask env to run, and their ELF loaders. */
bool program_add_rules(struct context *context, const char *path, char *const *environment,
                       struct rules *rules);

#endif
