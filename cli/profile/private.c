#include "cli/profile/private.h"

#include "cli/profile/path.h"
#include "cli/profile/redirect.h"
#include "cli/profile/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHARED_MODE (S_ISVTX | S_IRWXU | S_IRWXG | S_IRWXO)

static bool is_inside(const char *path, const char *folder)
{
    const char *rest = path_below(path, folder);
    return rest != NULL && *rest != '\0';
}

bool private_add(struct context *context, struct variables *variables, const struct entry *entry,
                 struct rules *rules)
{
    struct path_rule folder;
    struct stat status;
    if (!redirect_read_side(context, variables, "a private folder", entry->text, &entry->origin, &folder))
        return false;
    if (path_below(folder.path, "/proc") != NULL ||
        (stat(folder.path, &status) == 0 && !S_ISDIR(status.st_mode)))
        return FAIL(context, &entry->origin, "%s cannot be private: it is not an ordinary folder",
                    folder.path);
    for (size_t i = 0; i < rules->privates.count; i++) {
        const char *other = rules->privates.items[i].source;
        if (strcmp(other, folder.path) == 0) {
            if (!source_is_shipped(&entry->origin)) /* see gives_way */
                rules->privates.items[i].origin = entry->origin;
            return true;
        }
        if (is_inside(other, folder.path) || is_inside(folder.path, other))
            return FAIL(context, &entry->origin,
                        "%s and %s cannot both be private, since one lies in the other", folder.path, other);
    }
    APPEND(context, &rules->privates,
           (struct private_folder){folder.path, .links = folder.links, entry->origin});
    return true;
}

/* A folder such as /dev/shm gets its stand-in on the same file system. */
static const char *parent_for(struct context *context, const char *source)
{
    struct stat status;
    struct resolved resolved;
    if (stat(source, &status) == 0 && (status.st_mode & SHARED_MODE) == SHARED_MODE)
        return source;
    const char *temporary = getenv("TMPDIR");
    return path_resolve(context, temporary != NULL && *temporary == '/' ? temporary : "/tmp", NULL, &resolved)
               ? resolved.real
               : "/tmp";
}

/* The folder is open to every user, as /tmp is, because root may change its user. Its holder keeps others
 * out: they cannot list that, and so cannot learn the name. */
static bool make_folder(struct context *context, bool make, struct private_folder *folder)
{
    const char *parent = parent_for(context, folder->source);
    char *holder = format(context, "%s/lzbox-XXXXXX", parent);
    if (make && mkdtemp(holder) != NULL)
        folder->holder = holder;
    char *target = format(context, "%s/XXXXXX", holder);
    folder->target = target;
    return !make ||
           (folder->holder != NULL && mkdtemp(target) != NULL && chmod(target, SHARED_MODE) == 0 &&
            (geteuid() != 0 || chmod(holder, S_IRWXU | S_IXGRP | S_IXOTH) == 0)) ||
           FAIL(context, &folder->origin, "cannot make a private %s in %s: %s", folder->source, parent,
                strerror(errno));
}

static bool stays_real(const struct private_folder *folder, const char *path)
{
    for (size_t i = 0; i < folder->real.count; i++)
        if (path_below(path, folder->real.items[i]) != NULL)
            return true;
    return false;
}

static int compare_lengths(const void *left, const void *right)
{
    return (int)strlen(*(const char *const *)left) - (int)strlen(*(const char *const *)right);
}

/* A rule to execute what is not there yet means a file that the program will put into the private folder. */
static bool names_a_real_path(const struct path_rule *rule)
{
    return ((rule->grant | rule->grant_here) & RIGHTS_ALL) != 0 &&
           (rule->grant != RIGHTS_EXEC || access(rule->path, F_OK) == 0);
}

/* A write rule lets the program make its missing parents, and they have to be made on the host. */
static const char *with_missing_parents(struct context *context, const char *path, const char *source)
{
    char *parent = copy_text(context, path, strlen(path));
    for (;;) {
        char *slash = strrchr(parent, '/');
        *slash = '\0';
        if (!is_inside(parent, source) || access(parent, F_OK) == 0) {
            *slash = '/';
            return parent;
        }
    }
}

static void find_real_paths(struct context *context, const struct rules *rules, const char *working,
                            struct private_folder *folder)
{
    string_list named = {0};
    APPEND(context, &named, working);
    for (const struct path_rule *rule = rules->paths.items; rule < rules->paths.items + rules->paths.count;
         rule++) {
        if (names_a_real_path(rule) && is_inside(rule->path, folder->source))
            APPEND(context, &named,
                   (rule->grant & ACCESS_WRITE) != 0
                       ? with_missing_parents(context, rule->path, folder->source)
                       : rule->path);
        for (size_t i = 0; rule->remove == 0 && i < rule->links.count; i++)
            APPEND(context, &named, rule->links.items[i]);
    }
    /* Else ".." from such a target would lead into the folder that the private one covers. */
    for (size_t i = 0; i < rules->redirects.count; i++)
        APPEND(context, &named, rules->redirects.items[i].target);
    qsort(named.items, named.count, sizeof *named.items, compare_lengths);
    for (size_t i = 0; i < named.count; i++)
        if (is_inside(named.items[i], folder->source) && !stays_real(folder, named.items[i]))
            APPEND(context, &folder->real, named.items[i]);
}

/* Makes the folders on the way to a real path, and an entry for it, so that a listing shows it. */
static void make_way(struct context *context, const struct private_folder *folder, const char *real,
                     const char *seen)
{
    struct stat status;
    char *way = copy_text(context, seen, strlen(seen));
    for (char *slash = strchr(way + strlen(folder->target) + 1, '/'); slash != NULL;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(way, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH);
        *slash = '/';
    }
    if (lstat(real, &status) == 0)
        S_ISDIR(status.st_mode) ? mkdir(seen, S_IRWXU) : mknod(seen, S_IFREG, 0);
}

static const char *in_target(struct context *context, const struct private_folder *folder, const char *path)
{
    return path_join(context, folder->target, path_below(path, folder->source));
}

/* The folder gets the rules of the name that it stands for, less those that name a real path. */
static void add_rules(struct context *context, const struct private_folder *folder, size_t count,
                      struct rules *rules)
{
    const struct redirect_rule entry = {folder->source, folder->target, .origin = folder->origin,
                                        .both_ways = true};
    for (size_t i = 0; i < count; i++)
        if (!stays_real(folder, rules->paths.items[i].path))
            redirect_copy_rule(context, rules->paths.items[i], &entry, rules);
    /* No socket there can be an outsider's. */
    APPEND(context, &rules->paths,
           (struct path_rule){folder->target, .grant = RIGHTS_WRITE | RIGHT_BIND | RIGHT_CONNECT,
                              .origin = folder->origin});
    APPEND(context, &rules->paths, (struct path_rule){folder->source, .grant_here = MARK_VISIBLE});
    for (size_t i = 0; i < folder->links.count; i++)
        APPEND(context, &rules->paths,
               (struct path_rule){folder->links.items[i], .grant_here = MARK_VISIBLE});
    APPEND(context, &rules->redirects, entry);
}

static bool move_redirects(struct context *context, const struct private_folder *folder, size_t count,
                           struct rules *rules)
{
    for (struct redirect_rule *redirect = rules->redirects.items; redirect < rules->redirects.items + count;
         redirect++) {
        if (path_below(folder->source, redirect->source) != NULL)
            return FAIL(context, &folder->origin, "%s cannot be private, since %s is redirected",
                        folder->source, redirect->source);
        if (is_inside(redirect->source, folder->source) && !stays_real(folder, redirect->source))
            redirect->source = in_target(context, folder, redirect->source);
    }
    return true;
}

/* Nobody can take a rule out of a shipped profile. So its private folder must not hide a folder that the user
 * has allowed or redirected as a whole, or has named a pattern in. */
static bool gives_way(const struct rules *rules, const struct private_folder *folder)
{
    if (!source_is_shipped(&folder->origin) || access(folder->source, F_OK) != 0)
        return false;
    for (size_t i = 0; i < rules->redirects.count; i++)
        if (path_below(folder->source, rules->redirects.items[i].source) != NULL)
            return true;
    for (const struct path_rule *rule = rules->paths.items; rule < rules->paths.items + rules->paths.count;
         rule++) {
        const bool covers =
            rule->parts.count == 0
                ? (rule->grant & ACCESS_READ) != 0 && path_below(folder->source, rule->path) != NULL
                : (rule->grant & RIGHTS_ALL) != 0 && strcmp(folder->source, rule->path) == 0 &&
                      !source_is_shipped(&rule->origin);
        if (covers)
            return true;
    }
    return false;
}

bool private_complete(struct context *context, bool make, struct rules *rules)
{
    size_t kept = 0;
    for (size_t i = 0; i < rules->privates.count; i++)
        if (!gives_way(rules, &rules->privates.items[i]))
            rules->privates.items[kept++] = rules->privates.items[i];
    rules->privates.count = kept;

    const size_t rule_count = rules->paths.count;
    const size_t redirect_count = rules->redirects.count;
    char working[PATH_MAX];
    if (rules->privates.count == 0 || getcwd(working, sizeof working) == NULL)
        working[0] = '\0';
    for (size_t i = 0; i < rules->privates.count; i++)
        find_real_paths(context, rules, format(context, "%s", working), &rules->privates.items[i]);
    for (size_t i = 0; i < rules->privates.count; i++) {
        struct private_folder *folder = &rules->privates.items[i];
        if (!make_folder(context, make, folder) || !move_redirects(context, folder, redirect_count, rules))
            return false;
        add_rules(context, folder, rule_count, rules);
        for (size_t j = 0; j < folder->real.count; j++) {
            const char *seen = in_target(context, folder, folder->real.items[j]);
            APPEND(context, &rules->redirects,
                   (struct redirect_rule){seen, folder->real.items[j], .origin = folder->origin,
                                          .both_ways = true, .is_real = true});
            if (make)
                make_way(context, folder, folder->real.items[j], seen);
        }
        if (make && strcmp(working, folder->source) == 0 && chdir(folder->target) != 0)
            return FAIL(context, &folder->origin, "cannot enter the private %s: %s", folder->source,
                        strerror(errno));
    }
    return true;
}

const char *private_host_name(struct context *context, const struct rules *rules, const char *path)
{
    for (const struct private_folder *folder = rules->privates.items;
         folder < rules->privates.items + rules->privates.count; folder++)
        if (path_below(path, folder->source) != NULL && !stays_real(folder, path))
            return in_target(context, folder, path);
    return path;
}
