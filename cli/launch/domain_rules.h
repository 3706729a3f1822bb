/* The rules that a domain has in place of the program's. Each such domain gets a whole policy of its own. */
#ifndef LZBOX_CLI_LAUNCH_DOMAIN_RULES_H
#define LZBOX_CLI_LAUNCH_DOMAIN_RULES_H

#include "cli/launch/domains.h"

/* A bit for each enum operation that the domain's own rules decide. */
uint32_t domain_rules_operations(const struct planned_domain *domain);

/* Takes the rules that have been read for the domain `number`. Those for paths join the program's list, so
 * that links, mounts and redirects are dealt with for all at once. */
bool domain_rules_adopt(struct context *context, struct domains *domains, uint32_t number, struct rules own,
                        struct rules *program);

/* The rules from which the policy of the domain `number` is compiled. */
struct rules domain_rules_of(const struct domains *domains, uint32_t number, const struct rules *program);

/* All that the program or any domain may do, for Landlock, which cannot tell them apart. */
struct rules domain_rules_union(struct context *context, const struct domains *domains,
                                const struct rules *program);

/* Adds the policies to the table, once the rules are complete. */
bool domain_rules_compile(struct context *context, struct domains *domains, const struct rules *program);

/* True if the rules of some domain deny this call; or with SYSCALL_LIMIT, any call. */
bool domain_rules_deny_call(const struct domains *domains, uint32_t number);

#endif
