/* The keys of a profile, and the type of each. */
#ifndef LZBOX_CLI_PROFILE_KEYS_H
#define LZBOX_CLI_PROFILE_KEYS_H

#include "cli/profile/document.h"
#include "cli/profile/profile.h"

/* Checks one document and adds its settings to the profile. Its includes must have been added already. */
bool keys_apply(struct context *context, const struct value *root, struct profile *profile);

/* Adds the names under the key `include` to `names`. */
bool keys_includes(struct context *context, const struct value *root, entry_list *names);

#endif
