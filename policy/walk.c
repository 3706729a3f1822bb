#include "policy/walk.h"

#include "policy/glob.h"
#include "runtime/string.h"

/* Moves past the next component, and returns the child that starts with it. */
static const struct policy_node *find_child(struct walk *walk)
{
    const struct policy *policy = walk->policy;
    const struct policy_node *nodes = POLICY_SECTION(policy, struct policy_node, nodes);
    const struct policy_slot *slots = POLICY_SECTION(policy, struct policy_slot, slots);
    const uint32_t parent_index = (uint32_t)(walk->node - nodes);
    const char *name = walk->path + walk->at + 1;
    size_t length = walk->length - walk->at - 1;
    const uint32_t hash = policy_hash(parent_index, name, &length, '/');
    walk->at += 1 + length;
    const uint32_t mask = policy->slots.count - 1;
    /* policy_valid has seen a free slot, so this ends. */
    for (uint32_t i = hash & mask; slots[i].node != 0; i = (i + 1) & mask) {
        const struct policy_node *node = &nodes[slots[i].node];
        if (slots[i].hash == hash && node->parent == parent_index && node->name.count == length &&
            memcmp(policy_text(policy, node->name.first), name, length) == 0)
            return node;
    }
    return NULL;
}

struct walk walk_start(const struct policy *policy, const char *path, size_t length)
{
    return (struct walk){
        .policy = policy,
        .path = path,
        .length = length == 1 ? 0 : length,
        .node = POLICY_SECTION(policy, struct policy_node, nodes),
    };
}

/* Moves to the end of the node's tail, or of the path if that comes first. False if the two differ. Most
 * nodes have no tail, and inlining this would make every step save more registers. */
__attribute__((noinline)) static bool follow_tail(struct walk *walk)
{
    const struct policy_node *node = walk->node;
    const char *tail = policy_text(walk->policy, node->name.first + node->name.count);
    const char *rest = walk->path + walk->at;
    const size_t left = walk->length - walk->at;
    const size_t count = left < node->tail ? left : node->tail;
    walk->at += count;
    return memcmp(rest, tail, count) == 0 && (count == left || rest[count] == '/') &&
           (count == node->tail || tail[count] == '/');
}

void walk_next(struct walk *walk)
{
    walk->node = walk->at == walk->length ? NULL : find_child(walk);
    if (walk->node != NULL && walk->node->tail != 0 && !follow_tail(walk))
        walk->node = NULL;
}

static void add_glob(const struct walk *walk, uint32_t index, struct policy_effect *sum)
{
    const struct policy_glob *glob = walk_glob(walk, index);
    const struct glob_progress progress =
        glob_run(walk->policy, glob, walk->path + walk->at, walk->length - walk->at);
    if (progress.covered)
        effect_add(sum, &glob->effect, progress.here);
}

static void add_indexed_globs(const struct walk *walk, struct policy_effect *sum)
{
    const struct policy_gram *table =
        POLICY_SECTION(walk->policy, struct policy_gram, grams) + walk->node->grams.first;
    const uint32_t mask = walk->node->grams.count - 1;
    uint32_t window = 0;
    for (size_t at = walk->at; at <= walk->length; at++) {
        window = window << 8 | (at < walk->length ? (uint8_t)walk->path[at] : '/');
        for (uint32_t i = gram_hash(window); table[i & mask].glob != 0; i++)
            if (table[i & mask].bytes == window)
                add_glob(walk, table[i & mask].glob - 1, sum);
    }
}

struct policy_effect walk_effect(const struct policy *policy, const char *path, size_t length)
{
    struct policy_effect sum = {0};
    for (struct walk walk = walk_start(policy, path, length); walk.node != NULL; walk_next(&walk)) {
        effect_add(&sum, &walk.node->effect, walk.at == walk.length);
        for (uint32_t i = 0; i < walk.node->globs.count - walk.node->indexed; i++)
            add_glob(&walk, i, &sum);
        if (walk.node->indexed != 0)
            add_indexed_globs(&walk, &sum);
    }
    return sum;
}
