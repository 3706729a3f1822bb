/* The syscall table by name, and the rules under `syscalls`. */
#ifndef LZBOX_CLI_PROFILE_CALLS_H
#define LZBOX_CLI_PROFILE_CALLS_H

#include "cli/profile/profile.h"
#include "cli/profile/rules.h"

/* NULL for a number that the table lacks. */
const char *call_name(uint32_t number);

/* Fails with the nearest spelling. `origin` may be NULL. */
bool call_number(struct context *context, const char *name, const struct origin *origin, uint32_t *number);

/* True if no profile can allow the call. */
bool call_is_refused(uint32_t number);

/* Sets the flag of the call, or of each in the group. */
bool calls_choose(struct context *context, const char *name, const struct origin *origin, bool *chosen,
                  size_t count);

bool calls_add_rules(struct context *context, const struct profile *profile, struct rules *rules);

#endif
