/* --status, and the description of a sandbox that it reads from the monitor's image. */
#ifndef LZBOX_CLI_STATUS_H
#define LZBOX_CLI_STATUS_H

#include "cli/options/options.h"

/* The text to keep in the image. */
const char *status_describe(struct context *context, const struct options *options,
                            const struct profile *profile);

/* Writes to stdout, and returns the exit status. */
int status_show(struct context *context, const char *pid_text);

#endif
