/* Finds the valid name that is nearest to a wrong one. */
#ifndef LZBOX_CLI_PROFILE_SPELLING_H
#define LZBOX_CLI_PROFILE_SPELLING_H

#include "cli/context.h"

struct spelling {
    const char *wrong;
    const char *nearest;
    size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *valid);

/* Text to end an error with: "; did you mean 'x'?" for a likely slip, else just the nearest name, if any. */
const char *spelling_hint(struct context *context, const struct spelling *spelling);

#endif
