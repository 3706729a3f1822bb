/* The values under `limits`, which become hard resource limits. */
#ifndef LZBOX_CLI_PROFILE_RLIMITS_H
#define LZBOX_CLI_PROFILE_RLIMITS_H

#include "cli/profile/profile.h"

#include <sys/resource.h>

struct rlimits {
    struct {
        const char *rule; /* NULL if the resource has no limit */
        uint64_t value;
    } of[RLIM_NLIMITS];
};

/* Reads a whole number, which with `is_size` may end in K, M, G or T. */
bool rlimits_parse(const char *text, bool is_size, uint64_t *value);

bool rlimits_add(struct context *context, const struct entry *entry, struct rlimits *rlimits);

/* The key under `limits` for an RLIMIT_ number, or NULL. */
const char *rlimits_key(uint32_t number);

/* Never raises a hard limit. False with errno set on an error. */
bool rlimits_enforce(const struct rlimits *rlimits);

#endif
