/* files.redirect. The monitor only swaps the names, so the target gets a copy of the source's rules here.
 * That way Landlock, renames and descriptors need to know nothing of redirects. */
#ifndef LZBOX_CLI_PROFILE_REDIRECT_H
#define LZBOX_CLI_PROFILE_REDIRECT_H

#include "cli/profile/rules.h"
#include "cli/profile/variables.h"

/* Of two with one source, the later one holds. */
bool redirect_add(struct context *context, struct variables *variables, const struct entry *entry,
                  struct rules *rules);

/* Call it once, when the profile's file rules and redirects are all there. */
bool redirect_copy_rules(struct context *context, struct rules *rules);

/* Reads a path that the name map can hold. `what` is the subject of an error's message. */
bool redirect_read_side(struct context *context, struct variables *variables, const char *what,
                        const char *text, const struct origin *origin, struct path_rule *side);

/* Gives the target what `rule` says of the source and of all below it. */
void redirect_copy_rule(struct context *context, struct path_rule rule, const struct redirect_rule *redirect,
                        struct rules *rules);

#endif
