/* The connect rules that name no fixed address: host names and tcp:self. The supervisor applies them. */
#ifndef LZBOX_CLI_PROFILE_HOST_RULE_H
#define LZBOX_CLI_PROFILE_HOST_RULE_H

#include "cli/profile/rules.h"

/* Puts a name into the form that rules have: lower case, with no dot at the end. Returns what is wrong with
 * it, or NULL. With `is_rule`, it may start with "*.". */
const char *host_name_normalise(char *name, bool is_rule);

/* `name` is normalised. The rule may be tcp:self, which covers no name. */
bool host_rule_covers(const struct address_rule *rule, const char *name);

/* Returns a rule that covers the name, or tcp:self if `name` is NULL, for the kind and the port of `target`.
 * Returns NULL if there is none. */
const struct address_rule *host_rule_find(const struct rules *rules, const char *name,
                                          const struct net_target *target);

/* Adds what a program needs to look a name up: the resolver's files, and the addresses that /etc/hosts gives
 * the names in the rules, for which it would ask no name server. */
bool host_rules_complete(struct context *context, struct rules *rules);

#endif
