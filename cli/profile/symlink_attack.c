#include "cli/profile/symlink_attack.h"

#include "cli/profile/compile.h"
#include "policy/decide.h"
#include "policy/walk.h"

#include <string.h>

static const char *replaceable_link(const struct policy *policy, const struct path_rule *rule)
{
    for (size_t i = 0; rule->remove == 0 && i < rule->links.count; i++) {
        const char *link = rule->links.items[i];
        const struct target target = {.name = link, strlen(link)};
        /* So far, only a domain's write rule has marked a name as aliased. */
        if ((policy_decide(policy, OP_WRITE, &target).access & (ACCESS_WRITE | ACCESS_ALIASED)) != 0)
            return link;
    }
    return NULL;
}

static bool is_covered(const struct policy *others, const struct path_rule *rule)
{
    const struct policy_effect effect = walk_effect(others, rule->path, strlen(rule->path));
    const uint32_t below = effect.grant | effect.remove |
                           (policy_network_any(others, NET_BIND) ? RIGHT_BIND : 0) |
                           (policy_network_any(others, NET_CONNECT) ? RIGHT_CONNECT : 0);
    const uint32_t here = below | (rule->parts.count == 0 ? effect.grant_here : 0);
    return (rule->grant & ~below) == 0 && (rule->grant_here & ~here) == 0;
}

/* A policy that tells what may be written. Most rules allow only reading, and so have no part in that. */
static const struct policy *compile_writes(struct context *context, const struct rules *rules)
{
    struct rules writes = {.file_subject = rules->file_subject, .network_subject = rules->network_subject};
    for (size_t i = 0; i < rules->paths.count; i++) {
        const struct path_rule *rule = &rules->paths.items[i];
        if (((rule->grant | rule->grant_here | rule->remove) & (ACCESS_WRITE | ACCESS_ALIASED)) != 0)
            APPEND(context, &writes.paths, *rule);
    }
    return compile_policy(context, &writes).policy;
}

/* Fails unless the trusted rules alone allow all that the others do. Rules of one subject in a row share a
 * policy. */
static bool check_covered(struct context *context, const struct policy *writes, const struct rules *rules,
                          struct rules trusted)
{
    struct context scratch = {0};
    const struct policy *others = NULL;
    bool covered = true;
    for (size_t i = 0; covered && i < rules->paths.count; i++) {
        const struct path_rule *rule = &rules->paths.items[i];
        const char *link = replaceable_link(writes, rule);
        if (link != NULL && (others == NULL || trusted.file_subject != rule->subject)) {
            trusted.file_subject = trusted.network_subject = rule->subject;
            trusted.any = rule->subject == 0 ? rules->any : 0;
            context_free(&scratch);
            others = compile_policy(&scratch, &trusted).policy;
        }
        covered =
            link == NULL || is_covered(others, rule) ||
            FAIL(context, &rule->origin,
                 "the rule leads to %s through the link %s, which the program may replace, so an earlier run "
                 "could have planted it; if the target is right, name it in a rule",
                 rule->path, link);
    }
    context_free(&scratch);
    return covered;
}

static bool drop_untrusted(struct context *context, const struct policy *writes, struct rules *rules)
{
    size_t first = 0;
    while (first < rules->paths.count && replaceable_link(writes, &rules->paths.items[first]) == NULL)
        first++;
    if (first == rules->paths.count)
        return true;

    struct rules trusted = *rules;
    memset(&trusted.paths, 0, sizeof trusted.paths);
    for (size_t i = 0; i < rules->paths.count; i++)
        if (replaceable_link(writes, &rules->paths.items[i]) == NULL)
            APPEND(context, &trusted.paths, rules->paths.items[i]);
    if (!check_covered(context, writes, rules, trusted))
        return false;
    *rules = trusted;
    return true;
}

bool symlink_attack_check(struct context *context, struct rules *rules)
{
    struct context scratch = {0};
    const bool safe = drop_untrusted(context, compile_writes(&scratch, rules), rules);
    context_free(&scratch);
    return safe;
}
