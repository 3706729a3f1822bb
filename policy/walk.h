/* Following a path down the trie, and adding up the rules met on the way. */
#ifndef LZBOX_POLICY_WALK_H
#define LZBOX_POLICY_WALK_H

#include "policy/layout.h"

struct walk {
    const struct policy *policy;
    const char *path;
    size_t length;                  /* 0 for the root, so that every component has a slash before it */
    size_t at;                      /* how much of the path `node` stands for */
    const struct policy_node *node; /* NULL once the path has ended or left the trie */
};

static inline size_t component_end(const char *path, size_t length, size_t at)
{
    while (at < length && path[at] != '/')
        at++;
    return at;
}

struct walk walk_start(const struct policy *policy, const char *path, size_t length);
void walk_next(struct walk *walk);

static inline const struct policy_glob *walk_glob(const struct walk *walk, uint32_t index)
{
    return POLICY_SECTION(walk->policy, struct policy_glob, globs) + walk->node->globs.first + index;
}

/* The sum of all rules that match the path. */
struct policy_effect walk_effect(const struct policy *policy, const char *path, size_t length);

static inline uint32_t effect_rights(struct policy_effect effect)
{
    return (effect.grant | effect.grant_here) & ~effect.remove;
}

/* The origin kept is that of the first rule that removes the most: a deny outranks a write protection. */
static inline void effect_add(struct policy_effect *sum, const struct policy_effect *effect, bool here)
{
    sum->grant |= effect->grant;
    if (here)
        sum->grant_here |= effect->grant_here;
    if ((effect->remove & ~sum->remove) != 0) {
        sum->remove |= effect->remove;
        sum->origin = effect->origin;
    }
}

#endif
