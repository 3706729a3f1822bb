/* The tries of a lookup, and opening what it has found. walk.c makes each try. */
#include "monitor/paths/lookup.h"

#include "monitor/paths/walk.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>

/* After the first three, a try only helps against links that keep changing. */
#define TRIES_MAX 8

void lookup_begin(struct lookup *lookup, int32_t dir, const char *text, uint32_t flags, enum operation op)
{
    lookup->start = dir;
    lookup->text = text;
    lookup->flags = flags;
    lookup->op = op;
    lookup->tries = 0;
    lookup->pins[0] = lookup->pins[1] = (struct pin){0};
    lookup->anchor = lookup->pins;
}

void lookup_end(struct lookup *lookup)
{
    pin_drop(lookup->anchor);
}

static bool needs_another_try(const struct lookup *lookup, int64_t result)
{
    /* The file that gave ENOTDIR may be a hidden one. */
    return result == LOOK_AGAIN || (result == -ENOTDIR && !lookup->exact && paths_are_virtual());
}

bool lookup_next(struct lookup *lookup, int64_t *result)
{
    while (lookup->tries == 0 || needs_another_try(lookup, *result)) {
        /* Without LOOKUP_FOLLOW, a link that the exact try still meets is the last component. */
        if (lookup->tries == ((lookup->flags & LOOKUP_FOLLOW) != 0 ? TRIES_MAX : ALL_LINKS + 1)) {
            *result = -ELOOP;
            return false;
        }
        *result = walk_path(lookup, (enum care)lesser(lookup->tries++, ALL_LINKS));
        if (*result == 0)
            return true;
    }
    return false;
}

void lookup_confine(const struct lookup *lookup, struct open_how *how)
{
    if (lookup->directory)
        how->flags = (how->flags | O_DIRECTORY) & ~(uint64_t)O_NOFOLLOW;
    how->resolve =
        (how->resolve & RESOLVE_CACHED) | (lookup->found == FOUND_NAMESPACE ? 0 : RESOLVE_NO_SYMLINKS);
}

int64_t lookup_outcome(int64_t opened)
{
    return opened == -ELOOP ? LOOK_AGAIN : opened;
}

int64_t lookup_pin_parent(const struct lookup *lookup, struct pin *pin)
{
    char parent[PATH_MAX];
    size_t length = strlen(lookup->path);
    const bool is_parent =
        (lookup->flags & LOOKUP_PARENT) != 0 && is_dots(lookup->last, component_length(lookup->last));
    while (!is_parent && length > 0 && lookup->path[length - 1] != '/')
        length--;
    /* The first try holds its folder pinned. If that is the program's own descriptor, it needs no copy. */
    if (length == 0 && !lookup->exact && lookup->anchor->kind == PIN_USE)
        return pin_use(pin, lookup->dir);
    if (length >= sizeof parent)
        return -ENAMETOOLONG;
    memcpy(parent, lookup->path, length);
    parent[length] = '\0';
    return lookup_outcome(open_own(pin, lookup->dir, length > 0 ? parent : ".",
                                   (struct open_how){O_PATH | O_DIRECTORY, .resolve = RESOLVE_NO_SYMLINKS}));
}
