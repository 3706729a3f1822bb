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

bool symlink_attack_check(struct context *context, struct rules *rules)
{
    const struct policy *all = compile_policy(context, rules).policy;
    struct rules trusted = *rules;
    memset(&trusted.paths, 0, sizeof trusted.paths);
    for (size_t i = 0; i < rules->paths.count; i++)
        if (replaceable_link(all, &rules->paths.items[i]) == NULL)
            APPEND(context, &trusted.paths, rules->paths.items[i]);
    if (trusted.paths.count == rules->paths.count)
        return true;

    for (size_t i = 0; i < rules->paths.count; i++) {
        const struct path_rule *rule = &rules->paths.items[i];
        const char *link = replaceable_link(all, rule);
        struct rules others = trusted;
        others.file_subject = others.network_subject = rule->subject;
        others.any = rule->subject == 0 ? others.any : 0;
        if (link != NULL && !is_covered(compile_policy(context, &others).policy, rule))
            return FAIL(
                context, &rule->origin,
                "the rule leads to %s through the link %s, which the program may replace, so an earlier run "
                "could have planted it; if the target is right, name it in a rule",
                rule->path, link);
    }
    *rules = trusted;
    return true;
}
