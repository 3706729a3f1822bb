/* The supervisor beside the program: lzbox keeps its pid and becomes the program, and the supervisor is an
 * orphan in a session of its own. It ends after the last process of the sandbox. */
#ifndef LZBOX_CLI_SUPERVISOR_BESIDE_H
#define LZBOX_CLI_SUPERVISOR_BESIDE_H

#include "cli/supervisor/collector.h"

/* Returns false with errno set on an error. */
bool beside_start(struct context *context, struct collector *collector);

#endif
