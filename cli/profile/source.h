/* Finds a profile's text: in a file, or among those built in. */
#ifndef LZBOX_CLI_PROFILE_SOURCE_H
#define LZBOX_CLI_PROFILE_SOURCE_H

#include "cli/base/context.h"

#define USER_FOLDER ".config/lzbox/profiles" /* below the home folder */

struct source {
    struct origin origin;
    const char *path;     /* absolute, as it was named; NULL for a shipped profile */
    const char *identity; /* the same for all names of one profile */
    const char *text;
    size_t length;
};

/* `from` is the profile that includes this one, and `place` the position of that include. Both are NULL for
 * --profile. */
bool source_find(struct context *context, const char *name, const struct source *from,
                 const struct origin *place, struct source *source);

/* A name for the profile that `--profile name` finds, which holds in any working folder. */
const char *source_lasting_name(struct context *context, const char *name);

bool source_is_shipped(const struct origin *origin);

struct shipped_profile {
    const char *name;
    const char *text;
};

/* Made by the build from profiles/. Ends with a NULL name. */
extern const struct shipped_profile shipped_profiles[];

#endif
