/* What the rules say of one path, besides its rights: whether it is visible, mapped, or may be a link. */
#include "policy/glob.h"
#include "policy/walk.h"
#include "runtime/string.h"

bool policy_link_forbidden(const struct policy *policy, const char *path, size_t length)
{
    return (walk_effect(policy, path, length).grant_here & MARK_WRITE_ROOT) != 0;
}

static bool shows(uint32_t rights)
{
    return (rights & (RIGHTS_ALL | MARK_VISIBLE)) != 0;
}

static bool glob_may_show_below(const struct walk *walk)
{
    for (uint32_t i = 0; i < walk->node->globs.count; i++) {
        const struct policy_glob *glob = walk_glob(walk, i);
        if (shows(glob->effect.grant | glob->effect.grant_here) &&
            glob_run(walk->policy, glob, walk->path + walk->at, walk->length - walk->at).pending != 0)
            return true;
    }
    return false;
}

enum sight policy_sight(const struct policy *policy, const char *path, size_t length)
{
    const struct policy_effect sum = walk_effect(policy, path, length);
    if ((sum.remove & ACCESS_LIST) != 0) /* a masked file must be found before it can read as empty */
        return (effect_rights(sum) & ACCESS_MASKED) != 0 ? SIGHT_VISIBLE : SIGHT_HIDDEN;
    if (shows(sum.grant | sum.grant_here))
        return SIGHT_VISIBLE;
    enum sight sight = SIGHT_HIDDEN;
    for (struct walk walk = walk_start(policy, path, length); walk.node != NULL; walk_next(&walk)) {
        if (walk.at == walk.length && shows(walk.node->grant_below))
            return SIGHT_VISIBLE;
        if (glob_may_show_below(&walk))
            sight = SIGHT_IF_FOLDER;
    }
    return sight;
}

const char *policy_redirect(const struct policy *policy, const char *path, size_t length, const char **source)
{
    const struct policy_redirect *redirects = POLICY_SECTION(policy, struct policy_redirect, redirects);
    for (uint32_t i = 0; i < policy->redirects.count; i++) {
        *source = policy_text(policy, redirects[i].source.first);
        if (redirects[i].source.count == length && memcmp(*source, path, length) == 0)
            return policy_text(policy, redirects[i].target);
    }
    return NULL;
}

const char *policy_redirect_back(const struct policy *policy, const char *path, size_t length)
{
    const struct policy_redirect *redirects = POLICY_SECTION(policy, struct policy_redirect, redirects);
    for (uint32_t i = 0; i < policy->redirects.count; i++) {
        const char *target = policy_text(policy, redirects[i].target);
        if (redirects[i].both_ways && strlen(target) == length && memcmp(target, path, length) == 0)
            return policy_text(policy, redirects[i].source.first);
    }
    return NULL;
}

static bool is_within(const char *path, const char *folder)
{
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool policy_behind_private(const struct policy *policy, const char *path)
{
    const struct policy_redirect *redirects = POLICY_SECTION(policy, struct policy_redirect, redirects);
    bool covered = false;
    bool holds_target = false;
    for (uint32_t i = 0; i < policy->redirects.count; i++) {
        const char *target = policy_text(policy, redirects[i].target);
        if (!redirects[i].both_ways)
            continue;
        if (is_within(path, target))
            return false;
        holds_target |= is_within(target, path);
        covered |= is_within(path, policy_text(policy, redirects[i].source.first));
    }
    return covered && holds_target;
}

const char *policy_seen_name(const struct policy *policy, const char *path, char *seen, size_t size)
{
    const struct policy_redirect *redirects = POLICY_SECTION(policy, struct policy_redirect, redirects);
    for (const struct policy_redirect *entry = redirects; entry < redirects + policy->redirects.count;
         entry++) {
        const char *target = policy_text(policy, entry->target);
        const size_t length = strlen(target);
        if (!entry->both_ways || entry->is_real || !is_within(path, target))
            continue;
        const size_t rest = strlen(path + length) + 1;
        if (entry->source.count + rest > size)
            break;
        memmove(seen + entry->source.count, path + length, rest);
        return memcpy(seen, policy_text(policy, entry->source.first), entry->source.count);
    }
    return path;
}

bool policy_varies_below(const struct policy *policy, const char *path, size_t length)
{
    for (struct walk walk = walk_start(policy, path, length); walk.node != NULL; walk_next(&walk)) {
        for (uint32_t i = 0; i < walk.node->globs.count; i++)
            if (glob_run(policy, walk_glob(&walk, i), path + walk.at, walk.length - walk.at).pending != 0)
                return true;
        if (walk.at == walk.length && (walk.node->grant_below | walk.node->remove_below) != 0)
            return true;
    }
    return false;
}

bool policy_may_tell(const struct policy *policy, const char *component)
{
    const size_t length = strlen(component);
    const struct policy_node *nodes = POLICY_SECTION(policy, struct policy_node, nodes);
    for (uint32_t i = 0; i < policy->nodes.count; i++) {
        const char *names = policy_text(policy, nodes[i].name.first);
        const size_t size = (size_t)nodes[i].name.count + nodes[i].tail;
        for (size_t at = 0; at <= size; at = component_end(names, size, at) + 1)
            if (component_end(names, size, at) - at == length && memcmp(names + at, component, length) == 0)
                return true;
    }
    const struct policy_span *parts = POLICY_SECTION(policy, struct policy_span, parts);
    for (uint32_t i = 0; i < policy->parts.count; i++) {
        const char *part = policy_text(policy, parts[i].first);
        if (parts[i].count > (*part == '*') && glob_match_name(part, parts[i].count, component, length))
            return true;
    }
    return false;
}
