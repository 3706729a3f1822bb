/* The capabilities that the program keeps, as a bit per CAP_ number. */
#ifndef LZBOX_CLI_LAUNCH_CAPABILITIES_H
#define LZBOX_CLI_LAUNCH_CAPABILITIES_H

#include "cli/profile/profile.h"

bool capabilities_add(struct context *context, const struct entry *entry, uint64_t *kept);

/* The name as a profile writes it, or NULL for a number that is not known. */
const char *capability_name(uint32_t number);

/* Permanently drops every capability that is not in `kept`. no_new_privs must be set. */
bool capabilities_restrict(struct context *context, uint64_t kept);

/* The permitted set, or every bit if it cannot be read. */
uint64_t capabilities_held(void);

#endif
