/* The supervisor as the parent of the program and of its orphans, until the last of them has ended. The
 * process that the caller started stays as a relay, so that the caller need not wait for daemons:
 *
 *     caller -> relay -> supervisor -> program
 *
 * Under --timeout and --kill-on-exit a guardian stands between the relay and the supervisor, in a session of
 * its own. It kills what is left if those two are killed, as they are by a signal to their process group. */
#ifndef LZBOX_CLI_SUPERVISOR_PARENT_H
#define LZBOX_CLI_SUPERVISOR_PARENT_H

#include "cli/supervisor/collector.h"

/* Returns true only in the process that is to become the program, and false with errno set on an error. */
bool parent_start(struct context *context, struct collector *collector);

#endif
