/* Words what a follower or a replay did differently. */
#ifndef LZBOX_CLI_FOLLOW_DIVERGENCE_H
#define LZBOX_CLI_FOLLOW_DIVERGENCE_H

#include "cli/base/context.h"
#include "include/lzbox/stream.h"

/* Returns a clause. Nothing in `divergence` is trusted. */
const char *divergence_text(struct context *context, const struct lz_divergence *divergence, bool is_replay);

#endif
