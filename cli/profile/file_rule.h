/* From a path as a profile writes it to rules on real paths. */
#ifndef LZBOX_CLI_PROFILE_FILE_RULE_H
#define LZBOX_CLI_PROFILE_FILE_RULE_H

#include "cli/profile/rules.h"
#include "cli/profile/variables.h"

/* Adds the rules for `text`, with the rights and the origin that `rule` holds. */
bool file_rule_add(struct context *context, struct variables *variables, const char *text,
                   struct path_rule rule, struct rules *rules);

/* The same for an absolute path with no variable or wildcard in it. */
bool file_rule_add_literal(struct context *context, const char *path, struct path_rule rule,
                           struct rules *rules);

/* Takes write access from one of lzbox's own files, and from each link that leads to it. `reason` follows
 * "denied by ". */
void file_rule_protect(struct context *context, const char *path, const char *reason, struct rules *rules);

/* Marks the folders above each write rule: the missing ones may be made, and the one that is to hold the
 * rule's file counts as writable for access(2). */
void file_rule_mark_parents(struct context *context, struct rules *rules);

/* For hide_metadata: keeps the links visible that lead to what is allowed, and to the process's descriptors.
 */
void file_rule_show_ways(struct context *context, struct rules *rules);

#endif
