/* Finds the other names of files from the table of mounts. See aliases.h. */
#include "cli/profile/aliases.h"

#include "abi/file_systems.h"
#include "cli/profile/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

/* A guard, because the monitor's safety rests on it. */
static const struct path_rule aliased = {.grant = ACCESS_ALIASED, .guard = true};

struct aliaser {
    struct context *context;
    const mount_list *mounts;
    mount_list shared; /* the mounts whose file system has another mount, those of one device side by side */
    struct rules *rules;
    bool marks_can_move; /* a rename can take a file that shows a false owner away from its mark */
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

static bool can_rename_one(const struct aliaser *aliaser, const char *folder, const char *parent)
{
    struct stat status;
    if (access(parent, W_OK) != 0 && stat(parent, &status) == 0 && status.st_uid != getuid())
        return false;
    for (size_t i = 0; i < aliaser->rules->paths.count; i++) {
        const struct path_rule *rule = &aliaser->rules->paths.items[i];
        if ((rule->grant & ACCESS_WRITE) != 0 && path_below(folder, rule->path) != NULL)
            return true;
    }
    return false;
}

/* True if the sandbox may be able to rename this folder or one above it. An owner can change a folder's mode.
 */
static bool can_be_renamed(const struct aliaser *aliaser, const char *folder)
{
    struct context scratch = {0};
    bool can = false;
    while (!can && strcmp(folder, "/") != 0) {
        const char *parent = path_parent(&scratch, folder);
        can = can_rename_one(aliaser, folder, parent);
        folder = parent;
    }
    context_free(&scratch);
    return can;
}

/* A mount that a later one hides is taken as visible. That can only add a mark too many.
 * `whole` is false if only part of the subtree at `path` is meant, as by a glob. */
static void add_other_names(struct aliaser *aliaser, const char *path, bool whole, struct path_rule rule)
{
    const mount_list *mounts = &aliaser->shared;
    struct context scratch = {0};
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->items[i];
        const char *inside = translate(&scratch, path, mount->point, mount->root);
        for (size_t j = 0; inside != NULL && j < mounts->count; j++) {
            const struct mount *other = &mounts->items[j];
            if (j == i || compare_devices(mount, other) != 0)
                continue;
            rule.path = translate(&scratch, inside, other->root, other->point);
            /* A name inside the subtree itself is as writable, or as protected, as it is, unless its files
             * have other owners there. */
            const bool same_owners = !mount->idmapped && !other->idmapped;
            if (rule.path != NULL && (!whole || !same_owners || path_below(rule.path, path) == NULL)) {
                rule.path = share_text(aliaser->context, rule.path);
                APPEND(aliaser->context, &aliaser->rules->paths, rule);
            }
            if (rule.path != NULL && !same_owners && rule.grant == ACCESS_ALIASED)
                aliaser->marks_can_move |= can_be_renamed(aliaser, rule.path);
        }
    }
    context_free(&scratch);
}

static void mark(struct aliaser *aliaser, const char *path)
{
    struct path_rule rule = aliased;
    rule.path = path;
    APPEND(aliaser->context, &aliaser->rules->paths, rule);
    add_other_names(aliaser, path, true, aliased);
}

/* True if the sandbox may be able to write something in the subtree at `path`. */
static bool holds_writable(const struct aliaser *aliaser, const char *path)
{
    for (size_t i = 0; i < aliaser->rules->paths.count; i++) {
        const struct path_rule *rule = &aliaser->rules->paths.items[i];
        if ((rule->grant & (ACCESS_WRITE | ACCESS_ALIASED)) != 0 &&
            (path_below(rule->path, path) != NULL || path_below(path, rule->path) != NULL))
            return true;
    }
    return false;
}

/* A relative path, or one through a link, may have led elsewhere when it was mounted. */
static bool is_located(const char *source)
{
    char real[PATH_MAX];
    struct statfs system;
    return realpath(source, real) != NULL && strcmp(real, source) == 0 && statfs(source, &system) == 0 &&
           file_system_is_local((uint32_t)system.f_type);
}

/* The layers of a container's root have the host's paths, and lie outside unless a volume brings them in. A
 * volume's root is a path within its file system, which the host has mounted at some unknown folder. So this
 * tries each tail of the source's path, down to its last two names. */
static bool is_in_writable_volume(const struct aliaser *aliaser, const char *source)
{
    const char *whole = *source == '/' ? source : format(aliaser->context, "/%s", source);
    for (size_t i = 0; i < aliaser->mounts->count; i++) {
        const struct mount *volume = &aliaser->mounts->items[i];
        if (strstr("overlay proc sysfs devpts mqueue cgroup2", volume->type) != NULL)
            continue;
        for (const char *tail = whole; tail == whole || (tail != NULL && strchr(tail + 1, '/') != NULL);
             tail = strchr(tail + 1, '/')) {
            char real[PATH_MAX];
            const char *path = translate(aliaser->context, tail, volume->root, volume->point);
            if (path != NULL && holds_writable(aliaser, volume->point) && realpath(path, real) != NULL &&
                holds_writable(aliaser, real))
                return true;
        }
    }
    return false;
}

static bool is_root_file_system(const struct aliaser *aliaser, const struct mount *mount)
{
    for (size_t i = 0; i < aliaser->mounts->count; i++)
        if (strcmp(aliaser->mounts->items[i].point, "/") == 0 &&
            compare_devices(mount, &aliaser->mounts->items[i]) == 0)
            return true;
    return false;
}

static bool has_writable_source(const struct aliaser *aliaser, const struct mount *mount)
{
    for (size_t i = 0; i < mount->sources.count; i++) {
        const char *source = mount->sources.items[i];
        if (is_located(source) ? holds_writable(aliaser, source)
                               : !is_root_file_system(aliaser, mount) ||
                                     (*source != '\0' && is_in_writable_volume(aliaser, source)))
            return true;
    }
    return false;
}

/* The whole mount is marked, since an overlay can show a layer's file under another name. It may in turn be
 * the source of another mount. */
static void mark_by_sources(struct aliaser *aliaser)
{
    bool *marked = allocate(aliaser->context, aliaser->mounts->count + 1);
    for (bool again = true; again;) {
        again = false;
        for (size_t i = 0; i < aliaser->mounts->count; i++)
            if (!marked[i] && has_writable_source(aliaser, &aliaser->mounts->items[i])) {
                const char *point = aliaser->mounts->items[i].point;
                mark(aliaser, point);
                aliaser->marks_can_move |= can_be_renamed(aliaser, path_parent(aliaser->context, point));
                again = marked[i] = true;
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
    struct aliaser aliaser = {context, mounts, shared_mounts(context, mounts), rules, false};
    for (size_t i = 0, count = rules->paths.count; i < count; i++) {
        const struct path_rule rule = rules->paths.items[i];
        if ((rule.grant & ACCESS_WRITE) != 0)
            add_other_names(&aliaser, rule.path, rule.parts.count == 0, aliased);
        else if (rule.remove == ACCESS_WRITE)
            add_other_names(&aliaser, rule.path, true, rule);
    }
    for (size_t i = 0; i < inherited->count; i++) {
        const struct inherited_file *file = &inherited->items[i];
        if (file->writable && file->type == S_IFREG && file->path != NULL)
            mark(&aliaser, file->path);
    }
    mark_by_sources(&aliaser);
    /* A rename ends under some write rule. There the monitor would go by the file's owner and mode. */
    for (size_t i = 0; aliaser.marks_can_move && i < rules->paths.count; i++)
        rules->paths.items[i].grant |= rules->paths.items[i].grant & ACCESS_WRITE ? ACCESS_ALIASED : 0;
    const struct origin origin = {.name = "the rule against a mounted file of /proc/PID"};
    for (size_t i = 0; i < mounts->count; i++)
        if (is_process_file(&mounts->items[i]))
            APPEND(
                context, &rules->paths,
                (struct path_rule){
                    .path = mounts->items[i].point, .remove = RIGHTS_ALL, .origin = origin, .guard = true});
}
