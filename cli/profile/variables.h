/* ${NAME} and ~ in rules and values. */
#ifndef LZBOX_CLI_PROFILE_VARIABLES_H
#define LZBOX_CLI_PROFILE_VARIABLES_H

#include "cli/profile/profile.h"

#define EXPANSION_MAX_LENGTH 65536U

struct variables {
    struct context *context; /* holds the values, which may outlive the expansion that first needs them */
    LIST_OF(struct variable) defined;
};

bool variables_collect(struct context *context, const struct profile *profile, struct variables *variables);

/* Fails for a --set of a name that no profile defines and nothing expanded so far has used. */
bool variables_check_used(struct context *context, const struct variables *variables);

enum expansion_mode {
    EXPAND_TILDE = 1 << 0, /* a leading ~ is ${HOME} */
    EXPAND_GLOB = 1 << 1,  /* the result is a pattern, so escape what variables put into it */
};

struct expansion {
    const char *text;
    const char *folder; /* of the origin that wrote the first character */
};

bool variables_expand(struct context *context, struct variables *variables, const char *text,
                      const struct origin *origin, uint32_t mode, struct expansion *result);

#endif
