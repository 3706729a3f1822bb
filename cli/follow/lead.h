/* --follower and --record. The leader is an ordinary sandbox with the plugin `follow`. A conductor process
 * stands beside it, starts the followers, writes the recording, and ends a follower that is in trouble. */
#ifndef LZBOX_CLI_FOLLOW_LEAD_H
#define LZBOX_CLI_FOLLOW_LEAD_H

#include "cli/follow/reader.h"
#include "cli/launch/plan.h"
#include "cli/supervisor/supervisor.h"

/* Puts the plugin before all others in `options`, so that it sees calls as the program does. */
bool lead_prepare(struct context *context, struct options *options, struct ensemble *ensemble);

/* Starts the conductor. The caller of lzbox goes on only once that has finished. */
bool lead_service_add(struct context *context, struct ensemble *ensemble, struct plan *plan,
                      struct supervision *supervision);

#endif
