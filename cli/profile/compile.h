/* Writes the policy image that policy/layout.h describes. */
#ifndef LZBOX_CLI_PROFILE_COMPILE_H
#define LZBOX_CLI_PROFILE_COMPILE_H

#include "cli/profile/rules.h"

struct compiled {
    const struct policy *policy;
    size_t size;
};

struct compiled compile_policy(struct context *context, const struct rules *rules);

/* A policy of this rule alone, to ask what the rule covers. */
const struct policy *compile_one(struct context *context, struct path_rule rule);

#endif
