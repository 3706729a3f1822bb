/* Absolute paths: their text, and where their symbolic links lead. */
#ifndef LZBOX_CLI_PROFILE_PATH_H
#define LZBOX_CLI_PROFILE_PATH_H

#include "cli/base/context.h"

/* What follows `folder` in `path`: "" or a text that starts with a slash. NULL if the path is not in it. */
const char *path_below(const char *path, const char *folder);

/* `rest` is relative, or as path_below returns it. */
const char *path_join(struct context *context, const char *folder, const char *rest);

/* The parent of the root is the root. */
const char *path_parent(struct context *context, const char *path);

/* The nearest folder above the path that exists. A loop of path_parent would leave a copy at each level. */
const char *path_existing_parent(struct context *context, const char *path);

/* Puts a relative path below `folder`, or below the working folder if that is NULL. NULL on an error. */
const char *path_absolute(struct context *context, const struct origin *origin, const char *folder,
                          const char *path);

/* $HOME, or else the user's entry in the password file, or NULL. */
const char *home_folder(void);

struct resolved {
    const char *real;      /* in the form that policy/policy.h describes */
    string_list links;     /* the real path of each link on the way */
    string_list spellings; /* the whole path as it read at each of those links, where it held no ".." */
};

/* Follows links as far as the path exists. /proc/self and /proc/thread-self stay as they are, since they mean
 * something else to each process. `known` is NULL, or an earlier `real`, which need not be looked at again.
 * False for a loop of links. */
bool path_resolve(struct context *context, const char *path, const char *known, struct resolved *result);

/* /dev/stdout and /dev/fd/N resolve to such a path, and so does a log that is linked to one. */
bool path_is_descriptor(const char *real);

#endif
