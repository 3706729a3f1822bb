/* The syntax of the rules under `network`. */
#ifndef LZBOX_CLI_PROFILE_NETWORK_RULE_H
#define LZBOX_CLI_PROFILE_NETWORK_RULE_H

#include "cli/profile/rules.h"
#include "cli/profile/variables.h"

/* Takes an ENTRY_BIND or an ENTRY_CONNECT. */
bool network_rule_add(struct context *context, struct variables *variables, const struct entry *entry,
                      struct rules *rules);

/* True if the program may bind a Unix socket under a redirect or a chroot. A chroot does not count under
 * `bind: any`, so that `unconfined` leaves root's calls that return an address free. */
bool network_rule_binds_mapped_names(const struct rules *rules, bool may_chroot);

#endif
