/* What a profile comes to on this machine, once its variables and links are resolved. */
#ifndef LZBOX_CLI_PLAN_H
#define LZBOX_CLI_PLAN_H

#include "cli/profile.h"
#include "cli/rules.h"

struct plan {
    struct rules rules;
    char **environment;
    uint64_t capabilities;
};

/* Finds every error in the profile that loading it did not. Changes nothing in the process. */
bool plan_make(struct context *context, const struct profile *profile, char *const *outer_environment,
               struct plan *plan);

#endif
