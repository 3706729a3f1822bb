/* Finds the valid name that is nearest to a wrong one. */
#ifndef LZBOX_CLI_PROFILE_SUGGESTION_H
#define LZBOX_CLI_PROFILE_SUGGESTION_H

#include "cli/base/context.h"

struct suggestion {
    const char *wrong;
    const char *nearest;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *valid);

/* Text to end an error with: "; did you mean 'x'?" for a likely slip, else just the nearest name, if any. */
const char *suggestion_hint(struct context *context, const struct suggestion *suggestion);

#endif
