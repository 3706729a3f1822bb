/* The supervisor as the parent of the program and of its orphans, until the last of them has ended. The
 * process that the caller started stays as a relay, so that the caller need not wait for daemons:
 *
 *     caller -> relay -> supervisor -> program */
#ifndef LZBOX_CLI_SUPERVISOR_PARENT_H
#define LZBOX_CLI_SUPERVISOR_PARENT_H

#include "cli/supervisor/collector.h"

/* Returns true only in the process that is to become the program, and false with errno set on an error. */
bool parent_start(struct context *context, struct collector *collector);

#endif
