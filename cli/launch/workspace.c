#include "cli/launch/workspace.h"

#include "cli/profile/environment.h"
#include "cli/profile/path.h"
#include "cli/profile/source.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CACHE_VARIABLE "XDG_CACHE_HOME"

/* Of the entries with one name, the last one holds. Returns NULL if there is none. */
static const struct entry *last_entry(const struct profile *profile, enum entry_kind kind, const char *name)
{
    for (size_t i = profile->entries.count; i-- > 0;)
        if (profile->entries.items[i].kind == kind && strcmp(profile->entries.items[i].name, name) == 0)
            return &profile->entries.items[i];
    return NULL;
}

static bool writes_working_folder(const struct profile *profile)
{
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        if (entry->kind == ENTRY_WRITE && strcmp(entry->text, "${CWD}") == 0 &&
            source_is_shipped(&entry->origin))
            return last_entry(profile, ENTRY_VARIABLE, "CWD") == NULL;
    }
    return false;
}

void workspace_warn_of_home(struct context *context, const struct profile *profile)
{
    char working[PATH_MAX];
    char home[PATH_MAX];
    if (writes_working_folder(profile) && home_folder() != NULL && realpath(home_folder(), home) != NULL &&
        getcwd(working, sizeof working) != NULL && path_below(home, working) != NULL)
        fprintf(stderr,
                "lzbox: warning: the profile lets the program write the working folder, %s, and so your "
                "whole home "
                "folder; run it from the project's folder\n",
                printable(context, working));
}

void workspace_make_cache(struct context *context, const struct profile *profile, char *const *environment)
{
    const struct entry *entry = last_entry(profile, ENTRY_ENV_SET, CACHE_VARIABLE);
    if (entry == NULL || !source_is_shipped(&entry->origin))
        return;
    /* A failure is left for the tool to report, as it would for its usual cache. */
    const char *cache = format(context, "%s/", environment_get(environment, CACHE_VARIABLE));
    for (const char *slash = cache; (slash = strchr(slash + 1, '/')) != NULL;)
        mkdir(copy_text(context, cache, slash - cache), S_IRWXU);
}
