#include "monitor/paths/held_file.h"

#include "gate/call.h"
#include "gate/program.h"
#include "monitor/core/task.h"
#include "monitor/reports/decision.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define OWN_DESCRIPTORS 4 /* the most that one call needs at a time */

int64_t open_own(struct pin *pin, int32_t dir, const char *path, struct open_how how)
{
    how.flags |= O_CLOEXEC;
    int64_t result = AS_MONITOR(SYS_openat2, dir, path, &how, sizeof how);
    struct rlimit limit = {0};
    if (result == -EMFILE && AS_MONITOR(SYS_getrlimit, RLIMIT_NOFILE, &limit) == 0) {
        const struct rlimit wider = {lesser(limit.rlim_cur + OWN_DESCRIPTORS, limit.rlim_max),
                                     limit.rlim_max};
        AS_MONITOR(SYS_setrlimit, RLIMIT_NOFILE, &wider);
        result = AS_MONITOR(SYS_openat2, dir, path, &how, sizeof how);
        AS_MONITOR(SYS_setrlimit, RLIMIT_NOFILE, &limit);
    }
    return pin_own(pin, result) < 0 ? result : 0;
}

static int64_t read_name(struct held_file *file)
{
    const int64_t length = descriptor_name(file->pin.fd, file->name);
    file->length = length;
    file->from_descriptor = true;
    return length < 0 ? length : 0;
}

int64_t held_from_descriptor(struct held_file *file, int32_t fd)
{
    file->denied_by = NULL;
    const int64_t result = pin_use(&file->pin, fd);
    return result < 0 ? result : read_name(file);
}

static int64_t open_lookup(const struct lookup *lookup, struct held_file *file)
{
    if (lookup->held != NOT_HELD)
        return held_from_descriptor(file, lookup->held);
    /* Read first: a thread that replaces the descriptor and exits could make this one look alone later. */
    const bool alone = task_alone();
    const struct open_how how = {.flags = O_PATH | (lookup->directory ? O_DIRECTORY
                                                    : lookup->follow  ? 0
                                                                      : O_NOFOLLOW),
                                 .resolve = RESOLVE_NO_SYMLINKS};
    const int64_t result = open_own(&file->pin, lookup->dir, lookup->path, how);
    file->denied_by = lookup->denied_by;
    if (result < 0 || !alone)
        return result < 0 ? result : read_name(file);
    file->from_descriptor = false;
    file->length = lookup->length;
    memcpy(file->name, lookup->name, lookup->length + 1);
    return 0;
}

int64_t held_open(struct held_file *file, int32_t dir, const char *text, uint32_t flags)
{
    if (text[0] == '\0' && (flags & AT_EMPTY_PATH) != 0)
        return held_from_descriptor(file, dir);
    const enum operation op = flags & HELD_TO_WRITE ? OP_WRITE : flags & HELD_TO_EXEC ? OP_EXEC : OP_STAT;
    LOOKUP(lookup, dir, text, (flags & AT_SYMLINK_NOFOLLOW) == 0, op);
    int64_t result = 0;
    while (lookup_next(&lookup, &result))
        result = open_lookup(&lookup, file);
    return result;
}

int64_t held_load(struct held_file *file, int32_t dir, uint64_t path, uint32_t flags)
{
    char text[PATH_MAX];
    const int64_t length = program_string(text, path, sizeof text);
    return length < 0 ? length : held_open(file, dir, text, flags);
}

bool held_is_dots(const struct held_file *file)
{
    return is_dots(file->last, component_length(file->last));
}

static int64_t follow_redirect(int32_t dir, const char **text)
{
    LOOKUP(lookup, dir, *text, false, OP_WRITE);
    int64_t result = 0;
    while (lookup_next(&lookup, &result)) {
        if (lookup.redirected != NULL)
            *text = lookup.redirected;
        result = lookup.exact ? 0 : -ELOOP;
    }
    return result;
}

int64_t held_parent(struct held_file *file, int32_t dir, const char *text)
{
    /* The last component may be hidden or redirected too, which a walk to the parent would not see. */
    const int64_t seen = paths_are_virtual() ? follow_redirect(dir, &text) : 0;
    if (seen < 0)
        return seen;
    size_t start = strlen(text);
    if (start == 0)
        return -ENOENT;
    while (start > 0 && text[start - 1] == '/')
        start--;
    while (start > 0 && text[start - 1] != '/')
        start--;
    file->last = text + start;

    char parent[PATH_MAX];
    memcpy(parent, text, start);
    parent[start] = '\0';
    const int64_t result =
        held_open(file, text[0] == '/' ? AT_FDCWD : dir, parent, AT_EMPTY_PATH | HELD_TO_WRITE);
    if (result < 0 || file->name[0] != '/')
        return result < 0 ? result : -ENOTDIR;

    const size_t length = component_length(file->last);
    const size_t base = file->length == 1 ? 0 : file->length;
    if (base + length + 2 > sizeof file->name)
        return -ENAMETOOLONG;
    if (!held_is_dots(file)) {
        file->name[base] = '/';
        memcpy(file->name + base + 1, file->last, length);
        file->length = base + 1 + length;
        file->name[file->length] = '\0';
    }
    file->from_descriptor = false;
    return 0;
}

struct target held_target(const struct held_file *file)
{
    return (struct target){file->name, file->length, file->from_descriptor,
                           .blocked = file->denied_by != NULL, .blocked_by = file->denied_by};
}

int64_t held_require(const struct held_file *file, enum operation op)
{
    const struct target target = held_target(file);
    return enforce(op, &target);
}

int64_t held_refuse_device_change(const struct held_file *file, const char *last)
{
    struct stat status = {0};
    size_t parent = file->length;
    while (parent > 1 && file->name[--parent] != '/')
        continue;
    if ((access_of(file->name, parent, false) & ACCESS_WRITE) != 0 ||
        AS_MONITOR(SYS_newfstatat, file->pin.fd, last, &status, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) < 0 ||
        (!S_ISCHR(status.st_mode) && !S_ISBLK(status.st_mode)))
        return 0;
    return refuse(EACCES, "it needs files.write for its folder", "a change to the device %s", file->name);
}

int64_t held_require_change(const struct held_file *file)
{
    struct stat status = {0};
    if (file->name[0] != '/' || (undeleted_length(file->name, file->length) < file->length &&
                                 AS_MONITOR(SYS_fstat, file->pin.fd, &status) == 0 && status.st_nlink == 0))
        return 0;
    const int64_t result = held_require(file, OP_WRITE);
    return result < 0 ? result : held_refuse_device_change(file, "");
}
