#include "cli/profile/redirect.h"

#include "cli/profile/compile.h"
#include "cli/profile/file_rule.h"
#include "cli/profile/path.h"
#include "policy/glob.h"

#include <string.h>

bool redirect_read_side(struct context *context, struct variables *variables, const char *what,
                        const char *text, const struct origin *origin, struct path_rule *side)
{
    struct rules found = {0};
    if (!file_rule_add(context, variables, text, (struct path_rule){.origin = *origin}, &found))
        return false;
    if (found.paths.count != 1 || found.paths.items[0].parts.count != 0 ||
        strcmp(found.paths.items[0].path, "/") == 0 ||
        path_below(found.paths.items[0].path, "/proc/self") != NULL)
        return FAIL(context, origin, "%s cannot name '%s': no pattern, descriptor, /proc/self or /", what,
                    text);
    *side = found.paths.items[0];
    return true;
}

bool redirect_add(struct context *context, struct variables *variables, const struct entry *entry,
                  struct rules *rules)
{
    struct path_rule source;
    struct path_rule target;
    if (!redirect_read_side(context, variables, "a redirect", entry->name, &entry->origin, &source) ||
        !redirect_read_side(context, variables, "a redirect", entry->text, &entry->origin, &target))
        return false;
    const struct redirect_rule rule = {source.path, target.path, target.links, .origin = entry->origin};
    for (size_t i = 0; i < rules->redirects.count; i++) {
        if (strcmp(rules->redirects.items[i].source, rule.source) == 0) {
            rules->redirects.items[i] = rule;
            return true;
        }
    }
    APPEND(context, &rules->redirects, rule);
    return true;
}

static bool check_apart(struct context *context, const struct rules *rules,
                        const struct redirect_rule *redirect)
{
    for (size_t i = 0; i < rules->redirects.count; i++) {
        const struct redirect_rule *other = &rules->redirects.items[i];
        const bool nested = other != redirect && path_below(redirect->source, other->source) != NULL;
        if (nested || path_below(redirect->target, other->source) != NULL)
            return FAIL(context, &redirect->origin, "%s lies in %s, which is redirected itself",
                        nested ? redirect->source : redirect->target, other->source);
    }
    return true;
}

/* `rule` starts above the source, and `rest` leads from there to it. Each way in which its glob can go on
 * below the source becomes a glob below the target. */
static void copy_from_above(struct context *context, struct path_rule rule, const char *rest,
                            const char *target, struct rules *rules)
{
    struct glob_progress progress = {.covered = true};
    if (rule.parts.count > 0) {
        struct context scratch = {0};
        const struct policy *alone = compile_one(&scratch, rule);
        progress = glob_run(alone, POLICY_SECTION(alone, struct policy_glob, globs), rest, strlen(rest));
        context_free(&scratch);
    }
    struct path_rule copy = rule;
    copy.path = target;
    for (size_t i = 0; i < rule.parts.count; i++) {
        copy.parts = (string_list){rule.parts.items + i, rule.parts.count - i, 0};
        if ((progress.pending >> i & 1) != 0)
            APPEND(context, &rules->paths, copy);
    }
    copy.parts = (string_list){0};
    copy.grant_here = progress.here ? rule.grant_here : 0;
    if (progress.covered)
        APPEND(context, &rules->paths, copy);
}

void redirect_copy_rule(struct context *context, struct path_rule rule, const struct redirect_rule *redirect,
                        struct rules *rules)
{
    const char *below = path_below(rule.path, redirect->source);
    const char *above = path_below(redirect->source, rule.path);
    rule.links = redirect->links; /* for the check against planted links */
    if (below != NULL) {
        rule.path = path_join(context, redirect->target, below);
        APPEND(context, &rules->paths, rule);
    } else if (above != NULL) {
        copy_from_above(context, rule, above, redirect->target, rules);
    }
}

bool redirect_copy_rules(struct context *context, struct rules *rules)
{
    const size_t count = rules->paths.count;
    for (size_t i = 0; i < rules->redirects.count; i++) {
        if (!check_apart(context, rules, &rules->redirects.items[i]))
            return false;
        for (size_t j = 0; j < count; j++)
            redirect_copy_rule(context, rules->paths.items[j], &rules->redirects.items[i], rules);
    }
    return true;
}
