/* The syntax of the rules under `network`. */
#ifndef LZBOX_CLI_PROFILE_NETWORK_RULE_H
#define LZBOX_CLI_PROFILE_NETWORK_RULE_H

#include "cli/profile/rules.h"
#include "cli/profile/variables.h"

/* Takes an ENTRY_BIND or an ENTRY_CONNECT. */
bool network_rule_add(struct context *context, struct variables *variables, const struct entry *entry,
                      struct rules *rules);

#endif
