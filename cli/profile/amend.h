/* Adds items to a list in the text of a profile, and leaves the rest of the text, comments included, as it
 * is. */
#ifndef LZBOX_CLI_PROFILE_AMEND_H
#define LZBOX_CLI_PROFILE_AMEND_H

#include "cli/base/context.h"

struct list_item {
    const char *text;    /* as YAML, on one line */
    const char *comment; /* printable; or NULL */
    bool disabled;       /* the whole item is to be a comment */
};

struct amendment {
    const char *section, *key; /* the key is NULL for a list at the top level */
    LIST_OF(struct list_item) items;
};

/* The item as a line of a block list. */
const char *list_item_line(struct context *context, const struct list_item *item, int indent);

/* Leaves out items that the list has already. Returns NULL if the text is not valid, or if the list cannot be
 * changed alone, as when it is an alias. */
const char *profile_amend(struct context *context, const char *text, const struct amendment *amendment);

#endif
