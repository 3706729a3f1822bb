#include "cli/launch/domain_rules.h"

#include "abi/operation.h"
#include "abi/syscall_table.h"
#include "cli/profile/calls.h"
#include "cli/profile/compile.h"
#include "cli/profile/datagram_filter.h"
#include "cli/profile/valid.h"

#include <string.h>

#define NETWORK_OPERATIONS (1U << OP_BIND | 1U << OP_CONNECT)
#define CALL_OPERATIONS (1U << OP_SYSCALL)

uint32_t domain_rules_operations(const struct planned_domain *domain)
{
    return (domain->profile->has_files ? ~(NETWORK_OPERATIONS | CALL_OPERATIONS) : 0) |
           (domain->profile->has_network ? NETWORK_OPERATIONS : 0) |
           (domain->profile->has_calls ? CALL_OPERATIONS : 0);
}

bool domain_rules_adopt(struct context *context, struct domains *domains, uint32_t number, struct rules own,
                        struct rules *program)
{
    struct planned_domain *domain = &domains->each[number - 1];
    /* The supervisor keeps what names have resolved to for the sandbox as a whole. */
    if (own.hosts.count > 0 || own.resolver_origin != NULL)
        return FAIL(context, own.hosts.count > 0 ? &own.hosts.items[0].origin : own.resolver_origin,
                    "a domain's rules take addresses, and no host name, tcp:self or resolver");
    /* Files there show the program's memory, such as its arguments and its environment. */
    if (domain->profile->confined)
        APPEND(context, &own.paths,
               (struct path_rule){"/proc", .remove = RIGHTS_ALL,
                                  .origin.name = "the confinement of the domain"});
    for (size_t i = 0; i < own.paths.count; i++) {
        own.paths.items[i].subject = number;
        APPEND(context, &program->paths, own.paths.items[i]);
    }
    domain->own = own;
    return calls_add_rules(context, &domain->profile->own, &domain->own);
}

struct rules domain_rules_of(const struct domains *domains, uint32_t number, const struct rules *program)
{
    const struct planned_domain *domain = &domains->each[number - 1];
    struct rules rules = domain->profile->has_network ? domain->own : *program;
    rules.paths = program->paths;
    rules.redirects = program->redirects;
    rules.privates = program->privates;
    rules.hide_metadata = program->hide_metadata;
    rules.calls = domain->profile->has_calls ? domain->own.calls : program->calls;
    rules.file_subject = domain->profile->has_files ? number : 0;
    rules.network_subject = domain->profile->has_network ? number : 0;
    return rules;
}

struct rules domain_rules_union(struct context *context, const struct domains *domains,
                                const struct rules *program)
{
    struct rules all = *program;
    for (uint32_t i = 0; i < domains->count; i++) {
        const struct rules *own = &domains->each[i].own;
        all.any |= own->any;
        all.families |= own->families;
        for (size_t j = 0; j < own->addresses.count; j++)
            APPEND(context, &all.addresses, own->addresses.items[j]);
    }
    return all;
}

bool domain_rules_compile(struct context *context, struct domains *domains, const struct rules *program)
{
    for (uint32_t i = 0; i < domains->count; i++) {
        struct planned_domain *domain = &domains->each[i];
        if (domain_rules_operations(domain) == 0)
            continue;
        const struct rules rules = domain_rules_of(domains, i + 1, program);
        datagram_filter_warn(context, &rules);
        const struct compiled compiled = compile_policy(context, &rules);
        if (compiled.size > UINT32_MAX || !policy_valid(compiled.policy, compiled.size))
            return FAIL(context, NULL, "the rules of the domain '%s' are too large", domain->name);
        domain->policy = compiled.policy;
        struct domain *row = &((struct domain_table *)(void *)domains->table.items)->domains[i];
        row->policy = domains->table.count;
        row->own_operations = domain_rules_operations(domain);
        const size_t size = page_up(compiled.size);
        append_text(context, &domains->table, memcpy(allocate(context, size), compiled.policy, compiled.size),
                    size);
    }
    return true;
}

bool domain_rules_deny_call(const struct domains *domains, uint32_t number)
{
    const char *rule = NULL;
    for (uint32_t i = 0; i < domains->count; i++) {
        const struct policy *policy = domains->each[i].policy;
        if (policy != NULL &&
            (number == SYSCALL_LIMIT ? policy->calls.count != 0 : !policy_call(policy, number, &rule)))
            return true;
    }
    return false;
}
