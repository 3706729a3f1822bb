#include "monitor/paths/lookup.h"

#include "abi/settings.h"
#include "gate/call.h"
#include "monitor/core/task.h"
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

bool paths_are_virtual(void)
{
    return settings.virtual_paths;
}

static const char *after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    return text != NULL && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* Returns what follows /proc/PID or /proc/PID/task/TID in a name of this process, or NULL. */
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
static int64_t append(struct lookup *lookup, const char *component, size_t length)
{
    if (lookup->length + length + 4 > sizeof lookup->name)
        return -ENAMETOOLONG;
    lookup->name[lookup->length] = '/';
    memcpy(lookup->name + lookup->length + 1, component, length);
    lookup->length += length + 1;
    lookup->name[lookup->length] = '\0';
    return 0;
}

static void pop(struct lookup *lookup)
{
    while (lookup->length > 0 && lookup->name[--lookup->length] != '/')
        continue;
    lookup->name[lookup->length] = '\0';
    /* ".." from a directory that is renamed meanwhile could lead anywhere, so use the absolute name. */
    if (lookup->length < lookup->base)
        lookup->base = NO_BASE;
}

/* Stays beneath the directory, since its absolute name may not be searchable. */
static const char *reach(const struct lookup *lookup)
{
    if (lookup->base == NO_BASE)
        return lookup->length > 0 ? lookup->name : "/";
    return lookup->length > lookup->base ? lookup->name + lookup->base + 1 : ".";
}

/* Returns the length of the link's text, or -EINVAL if the name is no link. */
static int64_t read_link(struct lookup *lookup, char *target)
{
    if (!is_own_exe(lookup->name))
        return AS_MONITOR(SYS_readlinkat, lookup->dir, reach(lookup), target, PATH_MAX);
    return (int64_t)format(target, PATH_MAX, "%s", program_name);
}

/* The kernel's checks on a step to the parent: this is a directory, and it may be searched. */
static int64_t climb(struct lookup *lookup)
{
    char unused;
    lookup->detour = true;
    int64_t result = append(lookup, ".", 1);
    if (result < 0)
        return result;
    result = AS_MONITOR(SYS_readlinkat, lookup->dir, reach(lookup), &unused, 1);
    pop(lookup);
    pop(lookup);
    return result == -EINVAL ? 0 : result;
}

struct unresolved {
    const char *rest;
    uint32_t links;
    char text[2 * PATH_MAX]; /* what is left, once a link has been put in front; it ends at the end */
};

static int64_t splice_link(struct lookup *lookup, struct unresolved *unresolved, const char *target,
                           size_t length)
{
    const size_t left = strlen(unresolved->rest) + 1;
    if (++unresolved->links > LINKS_MAX)
        return -ELOOP;
    if (length + left > sizeof unresolved->text)
        return -ENAMETOOLONG;
    const struct verdict verdict =
        decide(OP_FOLLOW, &(struct target){lookup->name, lookup->length, .blocked = false});
    if (verdict.decision != ALLOWED)
        lookup->denied_by = verdict.rule;

    char *start = unresolved->text + sizeof unresolved->text - left;
    if (start != unresolved->rest)
        memmove(start, unresolved->rest, left);
    unresolved->rest = memcpy(start - length, target, length);
    pop(lookup);
    if (target[0] == '/') {
        lookup->length = 0;
        lookup->base = NO_BASE;
    }
    return 0;
}

/* Below a pattern, only folders are visible. The file is looked at only if that matters, and its name is
 * exact. */
static enum decision decide_visible(const struct lookup *lookup)
{
    struct stat status = {0};
    struct target target = {lookup->name, lookup->length, .is_folder = false};
    const enum decision as_file = lookup->length == 0 ? ALLOWED : decide(OP_STAT, &target).decision;
    target.is_folder = true;
    return as_file != ALLOWED && lookup->exact && decide(OP_STAT, &target).decision == ALLOWED &&
                   AS_MONITOR(SYS_newfstatat, lookup->dir, reach(lookup), &status, AT_SYMLINK_NOFOLLOW) ==
                       0 &&
                   S_ISDIR(status.st_mode)
               ? ALLOWED
               : as_file;
}

/* The walk stops at the first hidden name, so the answer cannot depend on what is there. The report goes on
 * to the name that was asked for, since that is the one to allow. */
static int64_t deny_hidden(struct lookup *lookup, const char *rest)
{
    for (size_t length = 0; *rest != '\0'; rest += greater(length, 1)) {
        length = component_length(rest);
        if (is_dots(rest, length) ? length == 2 : append(lookup, rest, length) < 0)
            break;
    }
    return enforce(lookup->op, &(struct target){lookup->name, lookup->length, .blocked = true});
}

/* For the name at which a walk has ended. */
static int64_t check_end_is_visible(struct lookup *lookup)
{
    const enum decision decision = decide_visible(lookup);
    if (decision == ALLOWED || (decision == TOLERATED && lookup->op != OP_STAT))
        return 0;
    return lookup->exact ? deny_hidden(lookup, "") : -ELOOP;
}

/* Looks at the component that has just been appended. */
static int64_t resolve(struct lookup *lookup, struct unresolved *unresolved, enum care care, bool follow)
{
    const char *next = unresolved->rest;
    while (*next == '/')
        next++;
    if (*unresolved->rest == '\0' && !follow)
        return 0;
    char target[PATH_MAX];
    const int64_t length = read_link(lookup, target);
    /* The source of a redirect may lie in a folder that does not exist. */
    const bool may_be_missing = *next == '\0' || settings.virtual_paths;
    if (length <= 0)
        return length == -EINVAL || (length == -ENOENT && may_be_missing) ? 0
               : length == 0                                              ? -ENOENT
                                                                          : length;
    lookup->detour = true;
    if (*unresolved->rest == '\0' && care == UP_TO_DESCRIPTORS)
        lookup->held = own_descriptor(lookup->name);
    /* Any other link of /proc counts for its text alone, so it leads nowhere that a path could not. */
    return lookup->held != NOT_HELD ? 0 : splice_link(lookup, unresolved, target, length);
}

static void redirect(struct lookup *lookup)
{
    lookup->redirected = policy_redirect(settings.requested, lookup->name, lookup->length);
    if (lookup->redirected == NULL)
        return;
    lookup->length = format(lookup->name, sizeof lookup->name, "%s", lookup->redirected);
    lookup->base = NO_BASE;
    lookup->detour = true;
}

static int64_t descend(struct lookup *lookup, struct unresolved *unresolved, size_t length, enum care care,
                       bool follow)
{
    const int64_t result = append(lookup, unresolved->rest - length, length);
    if (result == 0 && settings.virtual_paths)
        redirect(lookup);
    if (result < 0 || care == AS_WRITTEN)
        return result;
    if (decide_visible(lookup) == DENIED)
        return deny_hidden(lookup, unresolved->rest);
    return resolve(lookup, unresolved, care, follow);
}

static int64_t walk_text(struct lookup *lookup, const char *text, enum care care, bool follow)
{
    struct unresolved unresolved;
    unresolved.rest = text;
    unresolved.links = 0;
    for (int64_t result = 0; *unresolved.rest != '\0';) {
        const size_t length = component_length(unresolved.rest);
        const bool dots = is_dots(unresolved.rest, length);
        unresolved.rest += length;
        lookup->directory = dots;
        if (dots && length > 0)
            lookup->redirected = NULL;
        if (length == 0)
            unresolved.rest++;
        else if (dots && length == 2)
            result = care == AS_WRITTEN ? -ELOOP : climb(lookup);
        else if (!dots)
            result = descend(lookup, &unresolved, length, care, follow);
        if (result < 0)
            return result;
    }
    /* The kernel may forbid a link that can be read: fs.protected_symlinks, and nosymfollow mounts. */
    const int32_t flags = AT_EACCESS | (follow ? 0 : AT_SYMLINK_NOFOLLOW);
    const int64_t verdict =
        unresolved.links > 0 ? AS_MONITOR(SYS_faccessat2, lookup->dir, text, F_OK, flags) : 0;
    return verdict == -EACCES || verdict == -ELOOP ? verdict : 0;
}

/* Most paths are absolute, and spelt as their name is. */
static bool copy_if_plain(struct lookup *lookup, const char *text)
{
    size_t length = 0;
    for (; text[length] != '\0'; length++) {
        const char next = text[length + 1];
        if (text[length] == '/' && (next == '/' || next == '.' || next == '\0'))
            return false;
        lookup->name[length] = text[length];
    }
    lookup->name[length] = '\0';
    lookup->length = length;
    lookup->directory = false;
    return true;
}

static int64_t find(struct lookup *lookup, const char *text, enum care care, bool follow)
{
    lookup->exact = care != AS_WRITTEN;
    lookup->detour = false;
    lookup->held = NOT_HELD;
    lookup->denied_by = lookup->redirected = NULL;
    lookup->length = 0;
    lookup->base = NO_BASE;
    if (text[0] != '/') {
        const int64_t length = descriptor_name(lookup->dir, lookup->name);
        if (length < 0 || lookup->name[0] != '/')
            return length < 0 ? length : -ENOTDIR;
        lookup->base = lookup->length = length == 1 ? 0 : length;
    }
    const bool plain =
        text[0] == '/' && care == AS_WRITTEN && !settings.virtual_paths && copy_if_plain(lookup, text);
    int64_t result = plain ? 0 : walk_text(lookup, text, care, follow);
    if (result == 0 && settings.virtual_paths)
        result = check_end_is_visible(lookup);
    lookup->path = reach(lookup);
    if (lookup->length == 0)
        memcpy(lookup->name, "/", ++lookup->length + 1);
    return result;
}

void lookup_begin(struct lookup *lookup, int32_t dir, const char *text, bool follow, enum operation op)
{
    lookup->dir = dir;
    lookup->text = text;
    lookup->follow = follow;
    lookup->op = op;
    lookup->tries = 0;
    lookup->pin = (struct pin){0};
}

static bool needs_another_try(const struct lookup *lookup, int64_t result)
{
    if (result == -ENOTDIR && !lookup->exact && settings.virtual_paths) /* that file may be a hidden one */
        return true;
    return result == -ELOOP && lookup->tries < (lookup->follow ? TRIES : ALL_LINKS + 1);
}

bool lookup_next(struct lookup *lookup, int64_t *result)
{
    if (lookup->tries == 0 && lookup->text[0] != '/') {
        *result = lookup->text[0] == '\0' ? -ENOENT : pin_use(&lookup->pin, lookup->dir);
        if (*result < 0)
            return false;
    }
    while (lookup->tries == 0 || needs_another_try(lookup, *result)) {
        *result = find(lookup, lookup->text, (enum care)lesser(lookup->tries++, ALL_LINKS), lookup->follow);
        if (*result == 0)
            return true;
    }
    return false;
}
