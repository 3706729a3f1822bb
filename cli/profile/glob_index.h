/* Builds the index that keeps a lookup from trying each glob of a node. policy/layout.h describes it. */
#ifndef LZBOX_CLI_PROFILE_GLOB_INDEX_H
#define LZBOX_CLI_PROFILE_GLOB_INDEX_H

#include "cli/base/context.h"
#include "policy/layout.h"

/* The slots that a node with this many globs needs. 0 if they are too few to gain by an index. */
uint32_t glob_index_size(uint32_t glob_count);

/* Fills the node's part of `grams`, which is zeroed and of that size, and reorders its part of `globs`. */
void glob_index_fill(struct context *context, struct policy_node *node, struct policy_glob *globs,
                     const struct policy_span *parts, const char *text, struct policy_gram *grams);

#endif
