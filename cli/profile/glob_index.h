/* Builds the index that keeps a lookup from trying each glob of a node. policy/layout.h describes it. */
#ifndef LZBOX_CLI_PROFILE_GLOB_INDEX_H
#define LZBOX_CLI_PROFILE_GLOB_INDEX_H

#include "cli/base/context.h"
#include "policy/layout.h"

typedef LIST_OF(struct policy_gram) gram_list;

/* Adds the node's table to `grams`, if it has enough globs to gain by one. It reorders the node's part of
 * `globs`. */
void glob_index_add(struct context *context, struct policy_node *node, struct policy_glob *globs,
                    const struct policy_span *parts, const char *text, gram_list *grams);

#endif
