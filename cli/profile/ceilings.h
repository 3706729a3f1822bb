/* The values under `limits`, which become hard resource limits. */
#ifndef LZBOX_CLI_PROFILE_CEILINGS_H
#define LZBOX_CLI_PROFILE_CEILINGS_H

#include "cli/profile/profile.h"

#include <sys/resource.h>

struct ceilings {
    struct {
        const char *rule; /* NULL if the resource has no limit */
        uint64_t value;
    } of[RLIM_NLIMITS];
};

bool ceilings_add(struct context *context, const struct entry *entry, struct ceilings *ceilings);

/* Never raises a hard limit. False with errno set on an error. */
bool ceilings_enforce(const struct ceilings *ceilings);

#endif
