#include "monitor/paths/place.h"

#include "gate/call.h"
#include "monitor/paths/judge.h"
#include "monitor/settings.h"
#include "monitor/task.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINKS_MAX 40 /* as in the kernel */
#define NO_BASE SIZE_MAX

/* How far a try goes. Further tries repeat the last, for links that keep changing. */
enum care { AS_WRITTEN, UP_TO_DESCRIPTORS, ALL_LINKS, TRIES = 8 };

char program_name[NAME_SIZE];

void descriptor_path(int32_t fd, char path[DESCRIPTOR_PATH_SIZE])
{
    if (fd == AT_FDCWD)
        format(path, DESCRIPTOR_PATH_SIZE, "/proc/thread-self/cwd");
    else if (task_self()->tid == task_self()->pid) /* two lookups and a link fewer */
        format(path, DESCRIPTOR_PATH_SIZE, "/proc/%d/fd/%d", task_self()->pid, fd);
    else
        format(path, DESCRIPTOR_PATH_SIZE, "/proc/thread-self/fd/%d", fd);
}

int64_t descriptor_name(int32_t fd, char name[NAME_SIZE])
{
    int64_t length = fd == AT_FDCWD ? KERNEL(SYS_getcwd, name, PATH_MAX) : -ENOENT;
    if (length > 0)
        return name[0] == '/' ? length - 1 : -EACCES;
    char path[DESCRIPTOR_PATH_SIZE];
    descriptor_path(fd, path);
    length = KERNEL(SYS_readlink, path, name, PATH_MAX);
    if (length < 0)
        return length == -ENOENT ? -EBADF : length;
    name[length] = '\0';
    return length;
}

static const char *after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    return text != NULL && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *own_proc_entry(const char *name)
{
    uint64_t pid = 0;
    const char *rest = after(name, "/proc/");
    rest = rest != NULL ? parse_number(rest, 10, &pid) : NULL;
    return rest != NULL && pid == (uint64_t)task_self()->pid && (*rest == '/' || *rest == '\0') ? rest : NULL;
}

/* The same, and also past /task/TID. */
static const char *own_proc_file(const char *name)
{
    uint64_t tid;
    const char *rest = own_proc_entry(name);
    const char *task = after(rest, "/task/");
    return task != NULL ? parse_number(task, 10, &tid) : rest;
}

bool is_own_exe(const char *name)
{
    const char *rest = own_proc_file(name);
    return rest != NULL && strcmp(rest, "/exe") == 0;
}

static int32_t own_descriptor(const char *name)
{
    uint64_t fd = 0;
    const char *rest = after(own_proc_file(name), "/fd/");
    rest = rest != NULL ? parse_number(rest, 10, &fd) : NULL;
    return rest != NULL && *rest == '\0' && fd <= INT32_MAX ? (int32_t)fd : NOT_HELD;
}

/* While a name is built, the root has length 0. */
static int64_t append(struct place *place, const char *component, size_t length)
{
    if (place->length + length + 4 > sizeof place->name)
        return -ENAMETOOLONG;
    place->name[place->length] = '/';
    memcpy(place->name + place->length + 1, component, length);
    place->length += length + 1;
    place->name[place->length] = '\0';
    return 0;
}

static void pop(struct place *place)
{
    while (place->length > 0 && place->name[--place->length] != '/')
        continue;
    place->name[place->length] = '\0';
    /* ".." from a directory that is renamed meanwhile could lead anywhere, so use the absolute name. */
    if (place->length < place->base)
        place->base = NO_BASE;
}

/* Stays beneath the directory, since its absolute name may not be searchable. */
static const char *reach(const struct place *place)
{
    if (place->base == NO_BASE)
        return place->length > 0 ? place->name : "/";
    return place->length > place->base ? place->name + place->base + 1 : ".";
}

/* Returns the length of the link's text, or -EINVAL if the name is no link. */
static int64_t read_link(struct place *place, char *target)
{
    if (!is_own_exe(place->name))
        return KERNEL(SYS_readlinkat, place->dir, reach(place), target, PATH_MAX);
    return (int64_t)format(target, PATH_MAX, "%s", program_name);
}

/* The kernel's checks on a step to the parent: this is a directory, and it may be searched. */
static int64_t climb(struct place *place)
{
    char unused;
    place->detour = true;
    int64_t result = append(place, ".", 1);
    if (result < 0)
        return result;
    result = KERNEL(SYS_readlinkat, place->dir, reach(place), &unused, 1);
    pop(place);
    pop(place);
    return result == -EINVAL ? 0 : result;
}

struct walk {
    const char *rest;
    uint32_t links;
    char text[2 * PATH_MAX]; /* what is left, once a link has been put in front; it ends at the end */
};

static int64_t splice_link(struct place *place, struct walk *walk, const char *target, size_t length)
{
    const size_t left = strlen(walk->rest) + 1;
    if (++walk->links > LINKS_MAX)
        return -ELOOP;
    if (length + left > sizeof walk->text)
        return -ENAMETOOLONG;
    const struct path_verdict verdict = judge_name(place->name, place->length);
    if (verdict.denied_by != NULL && (verdict.access & ACCESS_READ) == 0)
        place->denied_by = verdict.denied_by;
    if (settings.permissive &&
        policy_path_denier(settings.profile, place->name, place->length, ACCESS_READ) != NULL)
        excuse_name(OP_READ, place->name);

    char *start = walk->text + sizeof walk->text - left;
    if (start != walk->rest)
        memmove(start, walk->rest, left);
    walk->rest = memcpy(start - length, target, length);
    pop(place);
    if (target[0] == '/') {
        place->length = 0;
        place->base = NO_BASE;
    }
    return 0;
}

static bool is_hidden(const struct place *place)
{
    struct stat status = {0};
    const enum sight sight = place->length == 0 ? SIGHT_VISIBLE : judge_sight(place->name, place->length);
    if (sight != SIGHT_IF_FOLDER || !place->exact)
        return sight != SIGHT_VISIBLE;
    return KERNEL(SYS_newfstatat, place->dir, reach(place), &status, AT_SYMLINK_NOFOLLOW) < 0 ||
           !S_ISDIR(status.st_mode);
}

/* The walk stops at the first hidden name, so the answer cannot depend on what is there. The report goes on
 * to the name that was asked for, since that is the one to allow. */
static int64_t deny_hidden(struct place *place, const char *rest)
{
    for (size_t length = 0; *rest != '\0'; rest += greater(length, 1)) {
        length = component_length(rest);
        if (is_dots(rest, length) ? length == 2 : append(place, rest, length) < 0)
            break;
    }
    return deny_name(place->op, place->name, NULL);
}

/* For the name at which a walk has ended. */
static int64_t check_sight(struct place *place)
{
    if (!settings.hide_metadata || (settings.permissive && place->op != OP_STAT) || !is_hidden(place))
        return 0;
    if (!place->exact)
        return -ELOOP;
    if (!settings.permissive)
        return deny_hidden(place, "");
    excuse_name(OP_STAT, place->name);
    return 0;
}

/* Looks at the component that has just been appended. */
static int64_t resolve(struct place *place, struct walk *walk, enum care care, bool follow)
{
    const char *next = walk->rest;
    while (*next == '/')
        next++;
    if (*walk->rest == '\0' && !follow)
        return 0;
    char target[PATH_MAX];
    const int64_t length = read_link(place, target);
    /* The source of a redirect may lie in a folder that does not exist. */
    const bool may_be_missing = *next == '\0' || settings.veiled;
    if (length <= 0)
        return length == -EINVAL || (length == -ENOENT && may_be_missing) ? 0
               : length == 0                                              ? -ENOENT
                                                                          : length;
    place->detour = true;
    if (*walk->rest == '\0' && care == UP_TO_DESCRIPTORS)
        place->held = own_descriptor(place->name);
    /* Any other link of /proc counts for its text alone, so it leads nowhere that a path could not. */
    return place->held != NOT_HELD ? 0 : splice_link(place, walk, target, length);
}

static void redirect(struct place *place)
{
    place->redirected = policy_redirect(settings.policy, place->name, place->length);
    if (place->redirected == NULL)
        return;
    place->length = format(place->name, sizeof place->name, "%s", place->redirected);
    place->base = NO_BASE;
    place->detour = true;
}

static int64_t descend(struct place *place, struct walk *walk, size_t length, enum care care, bool follow)
{
    const int64_t result = append(place, walk->rest - length, length);
    if (result == 0 && settings.veiled)
        redirect(place);
    if (result < 0 || care == AS_WRITTEN)
        return result;
    if (settings.hide_metadata && !settings.permissive && is_hidden(place))
        return deny_hidden(place, walk->rest);
    return resolve(place, walk, care, follow);
}

static int64_t walk_text(struct place *place, const char *text, enum care care, bool follow)
{
    struct walk walk;
    walk.rest = text;
    walk.links = 0;
    for (int64_t result = 0; *walk.rest != '\0';) {
        const size_t length = component_length(walk.rest);
        const bool dots = is_dots(walk.rest, length);
        walk.rest += length;
        place->directory = dots;
        if (dots && length > 0)
            place->redirected = NULL;
        if (length == 0)
            walk.rest++;
        else if (dots && length == 2)
            result = care == AS_WRITTEN ? -ELOOP : climb(place);
        else if (!dots)
            result = descend(place, &walk, length, care, follow);
        if (result < 0)
            return result;
    }
    /* The kernel may forbid a link that can be read: fs.protected_symlinks, and nosymfollow mounts. */
    const int32_t flags = AT_EACCESS | (follow ? 0 : AT_SYMLINK_NOFOLLOW);
    const int64_t verdict = walk.links > 0 ? KERNEL(SYS_faccessat2, place->dir, text, F_OK, flags) : 0;
    return verdict == -EACCES || verdict == -ELOOP ? verdict : 0;
}

/* Most paths are absolute, and spelt as their name is. */
static bool copy_if_plain(struct place *place, const char *text)
{
    size_t length = 0;
    for (; text[length] != '\0'; length++) {
        const char next = text[length + 1];
        if (text[length] == '/' && (next == '/' || next == '.' || next == '\0'))
            return false;
        place->name[length] = text[length];
    }
    place->name[length] = '\0';
    place->length = length;
    place->directory = false;
    return true;
}

static int64_t find(struct place *place, const char *text, enum care care, bool follow)
{
    place->exact = care != AS_WRITTEN;
    place->detour = false;
    place->held = NOT_HELD;
    place->denied_by = place->redirected = NULL;
    place->length = 0;
    place->base = NO_BASE;
    if (text[0] != '/') {
        const int64_t length = descriptor_name(place->dir, place->name);
        if (length < 0 || place->name[0] != '/')
            return length < 0 ? length : -ENOTDIR;
        place->base = place->length = length == 1 ? 0 : length;
    }
    const bool plain = text[0] == '/' && care == AS_WRITTEN && !settings.veiled && copy_if_plain(place, text);
    int64_t result = plain ? 0 : walk_text(place, text, care, follow);
    if (result == 0)
        result = check_sight(place);
    place->path = reach(place);
    if (place->length == 0)
        memcpy(place->name, "/", ++place->length + 1);
    return result;
}

void place_begin(struct place *place, int32_t dir, const char *text, bool follow, enum operation op)
{
    place->dir = dir;
    place->text = text;
    place->follow = follow;
    place->op = op;
    place->tries = 0;
    place->claim = (struct claim){0};
}

static bool needs_another_try(const struct place *place, int64_t result)
{
    if (result == -ENOTDIR && !place->exact && settings.hide_metadata) /* that file may be a hidden one */
        return true;
    return result == -ELOOP && place->tries < (place->follow ? TRIES : ALL_LINKS + 1);
}

bool place_next(struct place *place, int64_t *result)
{
    if (place->tries == 0 && place->text[0] != '/') {
        *result = place->text[0] == '\0' ? -ENOENT : claim_use(&place->claim, place->dir);
        if (*result < 0)
            return false;
    }
    while (place->tries == 0 || needs_another_try(place, *result)) {
        *result = find(place, place->text, (enum care)lesser(place->tries++, ALL_LINKS), place->follow);
        if (*result == 0)
            return true;
    }
    return false;
}
