#include "cli/launch/plan.h"

#include "cli/launch/capabilities.h"
#include "cli/launch/domain_rules.h"
#include "cli/launch/program.h"
#include "cli/profile/aliases.h"
#include "cli/profile/calls.h"
#include "cli/profile/datagram_filter.h"
#include "cli/profile/environment.h"
#include "cli/profile/file_rule.h"
#include "cli/profile/host_rule.h"
#include "cli/profile/network_rule.h"
#include "cli/profile/path.h"
#include "cli/profile/private.h"
#include "cli/profile/redirect.h"
#include "cli/profile/source.h"
#include "cli/profile/symlink_attack.h"

#include <string.h>

static const struct path_rule file_rights[] = {
    [ENTRY_READ] = {.grant = RIGHTS_READ},
    [ENTRY_WRITE] = {.grant = RIGHTS_WRITE},
    [ENTRY_EXEC] = {.grant = RIGHTS_EXEC},
    [ENTRY_LIST] = {.grant_here = ACCESS_LIST},
    [ENTRY_DENY] = {.remove = RIGHTS_ALL | ACCESS_MASKED},
    [ENTRY_READONLY] = {.remove = ACCESS_WRITE},
    [ENTRY_MASK] = {.grant = ACCESS_MASKED, .remove = RIGHTS_ALL},
    [ENTRY_QUIET] = {.grant = ACCESS_QUIET},
};

static bool add_file_entry(struct context *context, struct variables *variables, const struct entry *entry,
                           struct rules *rules)
{
    struct path_rule rule = file_rights[entry->kind];
    rule.origin = entry->origin;
    /* An option has no line, so its value has to tell it from the others. */
    if (rule.origin.line == 0)
        rule.origin.name = format(context, "%s %s", rule.origin.name, entry->text);
    return file_rule_add(context, variables, entry->text, rule, rules);
}

static bool add_expectation(struct context *context, struct variables *variables, const struct entry *entry,
                            struct plan *plan)
{
    const size_t length = strcspn(entry->text, " ");
    const char *target = entry->text + length + strspn(entry->text + length, " ");
    struct expansion expansion;
    if (*target == '\0')
        return FAIL(context, &entry->origin, "'%s' needs an operation and a target, as in 'read /etc/hosts'",
                    entry->text);
    if (!variables_expand(context, variables, target, &entry->origin, EXPAND_TILDE, &expansion))
        return false;
    struct expectation expectation = {entry->kind == ENTRY_EXPECT_ALLOW,
                                      copy_text(context, entry->text, length), expansion.text, entry->origin};
    expectation.origin.folder = expansion.folder;
    APPEND(context, &plan->expectations, expectation);
    return true;
}

static bool add_entry(struct context *context, struct variables *variables, const struct entry *entry,
                      struct plan *plan)
{
    switch (entry->kind) {
    case ENTRY_READ:
    case ENTRY_WRITE:
    case ENTRY_EXEC:
    case ENTRY_LIST:
    case ENTRY_DENY:
    case ENTRY_READONLY:
    case ENTRY_MASK:
    case ENTRY_QUIET:
        return add_file_entry(context, variables, entry, &plan->rules);
    case ENTRY_BIND:
    case ENTRY_CONNECT:
        return network_rule_add(context, variables, entry, &plan->rules);
    case ENTRY_CAPABILITY:
        return capabilities_add(context, entry, &plan->capabilities);
    case ENTRY_PRIVATE:
        return private_add(context, variables, entry, &plan->rules);
    case ENTRY_REDIRECT:
        return redirect_add(context, variables, entry, &plan->rules);
    case ENTRY_LIMIT:
        return rlimits_add(context, entry, &plan->rlimits);
    case ENTRY_EXPECT_ALLOW:
    case ENTRY_EXPECT_DENY:
        return add_expectation(context, variables, entry, plan);
    case ENTRY_CALL_ALLOW:
    case ENTRY_CALL_DENY:
    case ENTRY_ENV_KEEP:
    case ENTRY_ENV_SET:
    case ENTRY_VARIABLE:
    case ENTRY_DOMAIN:
    case ENTRY_SECRET:
        break;
    }
    return true;
}

static bool add_domain_rules(struct context *context, struct variables *variables, struct plan *plan)
{
    for (uint32_t number = 1; number <= plan->domains.count; number++) {
        const entry_list *entries = &plan->domains.each[number - 1].profile->own.entries;
        struct plan own = {0};
        for (size_t i = 0; i < entries->count; i++)
            if (!add_entry(context, variables, &entries->items[i], &own))
                return false;
        if (!domain_rules_adopt(context, &plan->domains, number, own.rules, &plan->rules))
            return false;
    }
    return true;
}

/* A new file in the user's folder would take the place of a built-in profile at the next start. */
static void protect_profiles(struct context *context, const struct profile *profile, struct rules *rules)
{
    for (size_t i = 0; i < profile->files.count; i++)
        file_rule_protect(context, profile->files.items[i], "the protection of the profile's own files",
                          rules);
    const char *home = home_folder();
    if (home != NULL)
        file_rule_protect(context, path_join(context, home, USER_FOLDER), "the protection of ~/" USER_FOLDER,
                          rules);
}

bool plan_make(struct context *context, const struct profile *profile, char *const *outer_environment,
               struct plan *plan)
{
    *plan = (struct plan){.rules.hide_metadata = profile->hide_metadata};
    struct variables variables;
    if (!variables_collect(context, profile, &variables))
        return false;
    for (size_t i = 0; i < profile->entries.count; i++)
        if (!add_entry(context, &variables, &profile->entries.items[i], plan))
            return false;
    if (!host_rules_complete(context, &plan->rules) ||
        !domains_load(context, profile, &variables, &plan->rules, &plan->libraries, &plan->domains) ||
        !add_domain_rules(context, &variables, plan))
        return false;
    datagram_filter_warn(context, &plan->rules);
    plan->environment = environment_build(context, profile, &variables, outer_environment);
    if (plan->environment == NULL || !variables_check_used(context, &variables) ||
        !calls_add_rules(context, profile, &plan->rules) || !redirect_copy_rules(context, &plan->rules) ||
        !symlink_attack_check(context, &plan->rules))
        return false;
    protect_profiles(context, profile, &plan->rules);
    return true;
}

bool plan_complete(struct context *context, const char *program, const inherited_list *inherited, bool to_run,
                   struct plan *plan)
{
    mount_list mounts = {0};
    if ((program != NULL && !program_add_rules(context, program, plan->environment, &plan->rules)) ||
        !private_complete(context, to_run, &plan->rules) || !mounts_read(context, &mounts))
        return false;
    file_rule_mark_parents(context, &plan->rules);
    aliases_add(context, &mounts, inherited, &plan->rules);
    if (plan->rules.hide_metadata)
        file_rule_show_ways(context, &plan->rules);
    return true;
}

struct rules plan_guards(struct context *context, const struct plan *plan)
{
    struct rules guards = {.redirects = plan->rules.redirects, .any = 1U << NET_BIND | 1U << NET_CONNECT};
    APPEND(context, &guards.paths, (struct path_rule){.path = "/", .grant = RIGHTS_FILE});
    for (size_t i = 0; i < plan->rules.paths.count; i++)
        if (plan->rules.paths.items[i].guard)
            APPEND(context, &guards.paths, plan->rules.paths.items[i]);
    return guards;
}
