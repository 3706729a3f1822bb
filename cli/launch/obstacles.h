/* What keeps lzbox from starting on a machine that has every feature. Each check fails with one line that
 * names the cause and the way round it. */
#ifndef LZBOX_CLI_LAUNCH_OBSTACLES_H
#define LZBOX_CLI_LAUNCH_OBSTACLES_H

#include "cli/base/context.h"
#include "cli/profile/rlimits.h"

/* The bytes that the monitor's image takes of each limited resource. */
struct image_needs {
    uint64_t file, data, address_space;
};

/* Writes its own line, since it must run before anything that needs much stack. */
bool stack_is_enough(char *const *argv);

/* Fails inside another sandbox of lzbox, and under valgrind. */
bool process_is_native(struct context *context);

/* Compares the needs with the process's limits, and with those of the profile unless `rlimits` is NULL. */
bool limits_are_enough(struct context *context, struct image_needs needs, const struct rlimits *rlimits);

#endif
