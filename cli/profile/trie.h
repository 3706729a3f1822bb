/* Builds the trie of paths that policy/layout.h describes. It copies no text, so the paths must outlive it.
 */
#ifndef LZBOX_CLI_PROFILE_TRIE_H
#define LZBOX_CLI_PROFILE_TRIE_H

#include "cli/base/context.h"
#include "policy/layout.h"

struct trie_node {
    struct policy_node node; /* `name.first` is not set */
    const char *text;        /* the name and the tail, within some rule's path */
};

struct trie {
    struct context *context;
    LIST_OF(struct trie_node) nodes; /* the root comes first, and the others in no order */
    struct policy_slot *slots;
    uint32_t slot_count;
};

/* `paths` is about how many will be added. */
struct trie trie_make(struct context *context, size_t paths);

/* Returns the node that ends at `path` below `from`, and makes it if need be. The path is empty or starts
 * with a slash. A node keeps its end and its number when later paths divide it. */
uint32_t trie_add(struct trie *trie, uint32_t from, const char *path, size_t length);

#endif
