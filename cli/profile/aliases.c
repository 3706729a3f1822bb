#include "cli/profile/aliases.h"

#include "cli/profile/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct aliaser {
    struct context *context;
    mount_list shared; /* the mounts whose file system has another mount, those of one device side by side */
    struct rules *rules;
};

static int compare_devices(const void *a, const void *b)
{
    return strcmp(((const struct mount *)a)->device, ((const struct mount *)b)->device);
}

static mount_list shared_mounts(struct context *context, const mount_list *mounts)
{
    mount_list sorted = {0};
    mount_list shared = {0};
    for (size_t i = 0; i < mounts->count; i++)
        APPEND(context, &sorted, mounts->items[i]);
    if (sorted.count > 0)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_devices);
    for (size_t i = 0; i < sorted.count; i++) {
        const struct mount *mount = &sorted.items[i];
        if ((i > 0 && compare_devices(mount, mount - 1) == 0) ||
            (i + 1 < sorted.count && compare_devices(mount, mount + 1) == 0))
            APPEND(context, &shared, *mount);
    }
    return shared;
}

/* Where two subtrees overlap, as a path below `to`, which shows what `from` does. NULL if they do not. */
static const char *translate(struct context *context, const char *subtree, const char *from, const char *to)
{
    const char *rest = path_below(subtree, from);
    if (rest != NULL)
        return path_join(context, to, rest);
    return path_below(from, subtree) != NULL ? to : NULL;
}

/* A mount that a later one hides is taken as visible. That can only add a mark too many.
 * `whole` is false if only part of the subtree at `path` is meant, as by a glob. */
static void add_other_names(struct aliaser *aliaser, const char *path, bool whole, struct path_rule rule)
{
    const mount_list *mounts = &aliaser->shared;
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->items[i];
        const char *inside = translate(aliaser->context, path, mount->point, mount->root);
        for (size_t j = 0; inside != NULL && j < mounts->count; j++) {
            const struct mount *other = &mounts->items[j];
            if (j == i || compare_devices(mount, other) != 0)
                continue;
            rule.path = translate(aliaser->context, inside, other->root, other->point);
            /* A name inside the subtree itself is as writable, or as protected, as it is. */
            if (rule.path != NULL && (!whole || path_below(rule.path, path) == NULL))
                APPEND(aliaser->context, &aliaser->rules->paths, rule);
        }
    }
}

/* The monitor knows /proc/PID/mem and its like by their names, which such a mount changes. */
static bool is_process_file(const struct mount *mount)
{
    if (strcmp(mount->type, "proc") != 0 || mount->root[0] != '/')
        return false;
    const size_t digits = strspn(mount->root + 1, "0123456789");
    struct stat status;
    return digits > 0 && mount->root[1 + digits] == '/' &&
           (stat(mount->point, &status) != 0 || !S_ISDIR(status.st_mode));
}

void aliases_add(struct context *context, const mount_list *mounts, const inherited_list *inherited,
                 struct rules *rules)
{
    struct aliaser aliaser = {context, shared_mounts(context, mounts), rules};
    const struct path_rule aliased = {.grant = ACCESS_ALIASED};
    for (size_t i = 0, count = rules->paths.count; i < count; i++) {
        const struct path_rule rule = rules->paths.items[i];
        if ((rule.grant & ACCESS_WRITE) != 0)
            add_other_names(&aliaser, rule.path, rule.parts.count == 0, aliased);
        else if (rule.remove == ACCESS_WRITE)
            add_other_names(&aliaser, rule.path, true, rule);
    }
    for (size_t i = 0; i < inherited->count; i++) {
        const struct inherited_file *file = &inherited->items[i];
        if (file->writable && file->type == S_IFREG && file->path != NULL) {
            APPEND(context, &rules->paths, (struct path_rule){.path = file->path, .grant = ACCESS_ALIASED});
            add_other_names(&aliaser, file->path, true, aliased);
        }
    }
    const struct origin origin = {.name = "the rule against a mounted file of /proc/PID"};
    for (size_t i = 0; i < mounts->count; i++)
        if (is_process_file(&mounts->items[i]))
            APPEND(
                context, &rules->paths,
                (struct path_rule){
                    .path = mounts->items[i].point, .remove = RIGHTS_ALL, .origin = origin, .guard = true});
}
