#include "cli/plan.h"

#include "cli/capabilities.h"
#include "cli/environment.h"
#include "cli/file_rule.h"
#include "cli/network_rule.h"
#include "cli/planted.h"

static const struct path_rule file_rights[] = {
    [ENTRY_READ] = {.grant = RIGHTS_READ}, [ENTRY_WRITE] = {.grant = RIGHTS_WRITE},
    [ENTRY_EXEC] = {.grant = RIGHTS_EXEC}, [ENTRY_LIST] = {.grant_here = ACCESS_LIST},
    [ENTRY_DENY] = {.remove = RIGHTS_ALL},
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

static bool add_entry(struct context *context, struct variables *variables, const struct entry *entry,
                      struct plan *plan)
{
    switch (entry->kind) {
    case ENTRY_READ:
    case ENTRY_WRITE:
    case ENTRY_EXEC:
    case ENTRY_LIST:
    case ENTRY_DENY:
        return add_file_entry(context, variables, entry, &plan->rules);
    case ENTRY_BIND:
    case ENTRY_CONNECT:
        return network_rule_add(context, variables, entry, &plan->rules);
    case ENTRY_CAPABILITY:
        return capabilities_add(context, entry, &plan->capabilities);
    case ENTRY_ENV_KEEP:
    case ENTRY_ENV_SET:
    case ENTRY_VARIABLE:
        break;
    }
    return true;
}

bool plan_make(struct context *context, const struct profile *profile, char *const *outer_environment,
               struct plan *plan)
{
    *plan = (struct plan){0};
    struct variables variables;
    if (!variables_collect(context, profile, &variables))
        return false;
    for (size_t i = 0; i < profile->entries.count; i++)
        if (!add_entry(context, &variables, &profile->entries.items[i], plan))
            return false;
    plan->environment = environment_build(context, profile, &variables, outer_environment);
    if (plan->environment == NULL || !variables_check_used(context, &variables) ||
        !planted_check(context, &plan->rules))
        return false;
    for (size_t i = 0; i < profile->files.count; i++)
        file_rule_protect(context, profile->files.items[i], &plan->rules);
    return true;
}
