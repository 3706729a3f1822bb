/* Whether a new name gives a file more rights. For the file itself the answer is exact. For what lies below
 * it, a right is gained only where a grant starts to apply or a removal stops to, so the rules that could
 * still match below one name are held against those that are sure to match below the other. */
#include "policy/glob.h"
#include "policy/walk.h"
#include "runtime/string.h"

struct unmatched {
    uint32_t grant, remove;
};

/* True if `other` also leads through the node where `walk` stands. */
static bool is_shared(const struct walk *walk, const struct walk *other)
{
    return other->length >= walk->at && memcmp(walk->path, other->path, walk->at) == 0 &&
           (other->length == walk->at || other->path[walk->at] == '/');
}

/* A glob of ** and one name matches the same below every folder. */
static bool floats(const struct policy *policy, const struct policy_glob *glob)
{
    return glob->parts.count == 2 &&
           POLICY_SECTION(policy, struct policy_span, parts)[glob->parts.first].count == 0;
}

/* True if the glob, which hangs on a shared node, matches below `other` all that `pending` can match. */
static bool matches_below_other(const struct walk *walk, const struct policy_glob *glob, uint64_t pending,
                                const struct walk *other)
{
    const size_t at = walk->at;
    return (pending & ~glob_run(walk->policy, glob, other->path + at, other->length - at).pending) == 0;
}

/* The rules that may start to match below one name, and not at the same place below the other. */
static struct unmatched unmatched_below(struct walk walk, const struct walk *other)
{
    struct unmatched sum = {0};
    for (; walk.node != NULL; walk_next(&walk)) {
        const bool shared = is_shared(&walk, other);
        for (uint32_t i = 0; i < walk.node->globs.count; i++) {
            const struct policy_glob *glob = walk_glob(&walk, i);
            if (shared && floats(walk.policy, glob))
                continue;
            const uint64_t pending =
                glob_run(walk.policy, glob, walk.path + walk.at, walk.length - walk.at).pending;
            if (pending != 0 && !(shared && matches_below_other(&walk, glob, pending, other))) {
                sum.grant |= glob->effect.grant | glob->effect.grant_here;
                sum.remove |= glob->effect.remove;
            }
        }
        if (walk.at == walk.length) {
            sum.grant |= walk.node->grant_below;
            sum.remove |= walk.node->remove_below;
        }
    }
    return sum;
}

/* A redirect covers what lies at its source. If a folder above that moved, the file would be out in the open.
 */
static bool holds_redirect(const struct policy *policy, const char *folder)
{
    const struct policy_redirect *redirects = POLICY_SECTION(policy, struct policy_redirect, redirects);
    const size_t length = strlen(folder);
    for (uint32_t i = 0; i < policy->redirects.count; i++) {
        const char *source = policy_text(policy, redirects[i].source.first);
        if (redirects[i].source.count > length && source[length] == '/' &&
            memcmp(source, folder, length) == 0)
            return true;
    }
    return false;
}

bool policy_move_may_gain(const struct policy *policy, const char *from, const char *to, bool tree)
{
    if (strcmp(from, to) == 0)
        return false;
    /* A socket can be connected to under its new name. Binding makes a file, so no file holds that right. */
    const uint32_t rights = RIGHTS_FILE | (policy_network_any(policy, NET_CONNECT) ? 0 : RIGHT_CONNECT);
    const struct policy_effect before = walk_effect(policy, from, strlen(from));
    const struct policy_effect after = walk_effect(policy, to, strlen(to));
    if ((effect_rights(after) & ~effect_rights(before) & rights) != 0)
        return true;
    if (!tree || holds_redirect(policy, from))
        return tree;

    const struct walk source = walk_start(policy, from, strlen(from));
    const struct walk target = walk_start(policy, to, strlen(to));
    const uint32_t granted = (after.grant | unmatched_below(target, &source).grant) & ~before.grant;
    const uint32_t released = before.remove | unmatched_below(source, &target).remove;
    return ((granted | released) & ~after.remove & rights) != 0;
}

bool policy_move_may_plant(const struct policy *policy, const char *from, const char *to)
{
    const struct walk source = walk_start(policy, from, strlen(from));
    const struct walk target = walk_start(policy, to, strlen(to));
    return strcmp(from, to) != 0 && (unmatched_below(target, &source).remove & ACCESS_WRITE) != 0;
}

bool policy_writes_everywhere(const struct policy *policy)
{
    const struct policy_node *root = POLICY_SECTION(policy, struct policy_node, nodes);
    uint32_t removed = root->effect.remove | root->remove_below;
    for (uint32_t i = 0; i < root->globs.count; i++)
        removed |= POLICY_SECTION(policy, struct policy_glob, globs)[root->globs.first + i].effect.remove;
    return (root->effect.grant & ACCESS_WRITE) != 0 && (removed & ACCESS_READ) == 0;
}
