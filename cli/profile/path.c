#include "cli/profile/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINKS 40 /* the kernel's limit */

const char *path_below(const char *path, const char *folder)
{
    if (strcmp(folder, "/") == 0)
        return strcmp(path, "/") == 0 ? "" : path;
    const size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] != '\0' && path[length] != '/'))
        return NULL;
    return path + length;
}

const char *path_join(struct context *context, const char *folder, const char *rest)
{
    rest += *rest == '/';
    if (*rest == '\0')
        return folder;
    char *path = allocate(context, strlen(folder) + strlen(rest) + sizeof "/");
    stpcpy(stpcpy(stpcpy(path, strcmp(folder, "/") == 0 ? "" : folder), "/"), rest);
    return path;
}

const char *path_parent(struct context *context, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash == NULL || slash == path ? "/" : copy_text(context, path, (size_t)(slash - path));
}

static bool prefix_exists(const char *path, size_t length)
{
    char prefix[PATH_MAX];
    return snprintf(prefix, sizeof prefix, "%.*s", (int)length, path) < PATH_MAX &&
           faccessat(AT_FDCWD, prefix, F_OK, AT_EACCESS) == 0;
}

/* Mostly the parent exists. If not, the search starts at the root, so that its time goes by what exists. */
const char *path_existing_parent(struct context *context, const char *path)
{
    const char *last = strrchr(path, '/');
    const char *end = last != NULL && prefix_exists(path, (size_t)(last - path)) ? last : path;
    for (const char *next; last != NULL && end < last && (next = strchr(end + 1, '/')) < last &&
                           prefix_exists(path, (size_t)(next - path));)
        end = next;
    return end == path ? "/" : copy_text(context, path, (size_t)(end - path));
}

const char *path_absolute(struct context *context, const struct origin *origin, const char *folder,
                          const char *path)
{
    char working[PATH_MAX];
    if (*path == '/')
        return path;
    if (folder != NULL)
        return path_join(context, folder, path);
    if (getcwd(working, sizeof working) == NULL) {
        set_error(context, origin, "cannot name the working folder: %s", strerror(errno));
        return NULL;
    }
    return path_join(context, copy_text(context, working, strlen(working)), path);
}

const char *home_folder(void)
{
    const char *home = getenv("HOME");
    if (home != NULL && *home == '/')
        return home;
    const struct passwd *user = getpwuid(getuid());
    return user != NULL && user->pw_dir[0] == '/' ? user->pw_dir : NULL;
}

/* While a path is built, the root is the empty text. */
static void drop_component(text_buffer *path)
{
    while (path->count > 0 && path->items[--path->count] != '/')
        continue;
    path->items[path->count] = '\0';
}

enum step { STEP_END, STEP_DOWN, STEP_UP };

/* Moves one component from `rest` to `path`. */
static enum step take_component(struct context *context, text_buffer *path, const char **rest)
{
    for (;;) {
        const char *name = *rest + strspn(*rest, "/");
        const size_t length = strcspn(name, "/");
        *rest = name + length;
        if (length == 0)
            return STEP_END;
        if (length == 2 && memcmp(name, "..", 2) == 0) {
            drop_component(path);
            return STEP_UP;
        }
        if (length > 1 || *name != '.') {
            append_text(context, path, "/", 1);
            append_text(context, path, name, length);
            return STEP_DOWN;
        }
    }
}

static void note_link(struct context *context, const text_buffer *link, const char *rest,
                      struct resolved *result)
{
    APPEND(context, &result->links, copy_text(context, link->items, link->count));
    text_buffer spelling = {0};
    append_text(context, &spelling, link->items, link->count);
    enum step step = STEP_DOWN;
    while (step == STEP_DOWN)
        step = take_component(context, &spelling, &rest);
    if (step == STEP_END)
        APPEND(context, &result->spellings, spelling.items);
}

static bool may_be_link(const char *path, const char *known)
{
    return (known == NULL || path_below(known, path) == NULL) && path_below(path, "/proc/self") == NULL &&
           path_below(path, "/proc/thread-self") == NULL;
}

bool path_resolve(struct context *context, const char *path, const char *known, struct resolved *result)
{
    *result = (struct resolved){0};
    text_buffer real = {0};
    append_text(context, &real, "", 0);
    size_t absent = SIZE_MAX; /* the length of a start of `real` that does not exist, and so holds no link */
    for (enum step step; (step = take_component(context, &real, &path)) != STEP_END;) {
        char target[PATH_MAX];
        if (real.count < absent)
            absent = SIZE_MAX;
        if (step == STEP_UP || absent != SIZE_MAX || !may_be_link(real.items, known))
            continue;
        const ssize_t length = readlink(real.items, target, sizeof target);
        if (length < 0 && (errno == ENOENT || errno == ENOTDIR))
            absent = real.count;
        if (length <= 0)
            continue;
        if (result->links.count == MAX_LINKS)
            return false;
        note_link(context, &real, path, result);
        path = format(context, "%.*s%s", (int)length, target, path);
        if (target[0] == '/')
            real.count = 0;
        drop_component(&real);
    }
    result->real = real.count == 0 ? "/" : real.items;
    return true;
}

bool path_is_descriptor(const char *real)
{
    const char *rest = path_below(real, "/proc/self/fd");
    return rest != NULL && *rest != '\0';
}
