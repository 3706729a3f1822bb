/* --replay: this process feeds the recording into the stream, and the program runs as its child. */
#ifndef LZBOX_CLI_FOLLOW_REPLAY_H
#define LZBOX_CLI_FOLLOW_REPLAY_H

#include "cli/follow/reader.h"

/* Returns the exit status, or dies of the signal that the recorded program died of. */
int replay(struct context *context, const struct options *options, sandbox_runner *run);

#endif
