/* Writes the policy image that policy/layout.h describes. */
#ifndef LZBOX_CLI_COMPILE_H
#define LZBOX_CLI_COMPILE_H

#include "cli/rules.h"

struct compiled {
    const struct policy *policy;
    size_t size;
};

struct compiled compile_policy(struct context *context, const struct rules *rules);

#endif
