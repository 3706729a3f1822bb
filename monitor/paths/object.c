#include "monitor/paths/object.h"

#include "gate/call.h"
#include "gate/program.h"
#include "monitor/reports/report.h"
#include "monitor/settings.h"
#include "monitor/task.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define OWN_DESCRIPTORS 4 /* the most that one call needs at a time */

int64_t open_own(struct claim *claim, int32_t dir, const char *path, struct open_how how)
{
    how.flags |= O_CLOEXEC;
    int64_t result = KERNEL(SYS_openat2, dir, path, &how, sizeof how);
    struct rlimit limit = {0};
    if (result == -EMFILE && KERNEL(SYS_getrlimit, RLIMIT_NOFILE, &limit) == 0) {
        const struct rlimit wider = {lesser(limit.rlim_cur + OWN_DESCRIPTORS, limit.rlim_max),
                                     limit.rlim_max};
        KERNEL(SYS_setrlimit, RLIMIT_NOFILE, &wider);
        result = KERNEL(SYS_openat2, dir, path, &how, sizeof how);
        KERNEL(SYS_setrlimit, RLIMIT_NOFILE, &limit);
    }
    return claim_own(claim, result) < 0 ? result : 0;
}

static int64_t read_name(struct object *object)
{
    const int64_t length = descriptor_name(object->claim.fd, object->name);
    object->length = length;
    object->from_descriptor = true;
    return length < 0 ? length : 0;
}

int64_t object_hold(struct object *object, int32_t fd)
{
    object->denied_by = NULL;
    const int64_t result = claim_use(&object->claim, fd);
    return result < 0 ? result : read_name(object);
}

static int64_t open_place(const struct place *place, struct object *object)
{
    if (place->held != NOT_HELD)
        return object_hold(object, place->held);
    /* Read first: a thread that replaces the descriptor and exits could make this one look alone later. */
    const bool alone = task_alone();
    const struct open_how how = {.flags = O_PATH | (place->directory ? O_DIRECTORY
                                                    : place->follow  ? 0
                                                                     : O_NOFOLLOW),
                                 .resolve = RESOLVE_NO_SYMLINKS};
    const int64_t result = open_own(&object->claim, place->dir, place->path, how);
    object->denied_by = place->denied_by;
    if (result < 0 || !alone)
        return result < 0 ? result : read_name(object);
    object->from_descriptor = false;
    object->length = place->length;
    memcpy(object->name, place->name, place->length + 1);
    return 0;
}

int64_t object_open(struct object *object, int32_t dir, const char *text, uint32_t flags)
{
    if (text[0] == '\0' && (flags & AT_EMPTY_PATH) != 0)
        return object_hold(object, dir);
    const enum operation op = flags & OBJECT_TO_WRITE ? OP_WRITE : flags & OBJECT_TO_EXEC ? OP_EXEC : OP_STAT;
    PLACE(place, dir, text, (flags & AT_SYMLINK_NOFOLLOW) == 0, op);
    int64_t result = 0;
    while (place_next(&place, &result))
        result = open_place(&place, object);
    return result;
}

int64_t object_load(struct object *object, int32_t dir, uint64_t path, uint32_t flags)
{
    char text[PATH_MAX];
    const int64_t length = program_string(text, path, sizeof text);
    return length < 0 ? length : object_open(object, dir, text, flags);
}

bool object_is_dots(const struct object *object)
{
    return is_dots(object->last, component_length(object->last));
}

static int64_t follow_redirect(int32_t dir, const char **text)
{
    PLACE(place, dir, *text, false, OP_WRITE);
    int64_t result = 0;
    while (place_next(&place, &result)) {
        if (place.redirected != NULL)
            *text = place.redirected;
        result = place.exact ? 0 : -ELOOP;
    }
    return result;
}

int64_t object_parent(struct object *object, int32_t dir, const char *text)
{
    /* The last component may be hidden or redirected too, which a walk to the parent would not see. */
    const int64_t seen = settings.veiled ? follow_redirect(dir, &text) : 0;
    if (seen < 0)
        return seen;
    size_t start = strlen(text);
    if (start == 0)
        return -ENOENT;
    while (start > 0 && text[start - 1] == '/')
        start--;
    while (start > 0 && text[start - 1] != '/')
        start--;
    object->last = text + start;

    char parent[PATH_MAX];
    memcpy(parent, text, start);
    parent[start] = '\0';
    const int64_t result =
        object_open(object, text[0] == '/' ? AT_FDCWD : dir, parent, AT_EMPTY_PATH | OBJECT_TO_WRITE);
    if (result < 0 || object->name[0] != '/')
        return result < 0 ? result : -ENOTDIR;

    const size_t length = component_length(object->last);
    const size_t base = object->length == 1 ? 0 : object->length;
    if (base + length + 2 > sizeof object->name)
        return -ENAMETOOLONG;
    if (!object_is_dots(object)) {
        object->name[base] = '/';
        memcpy(object->name + base + 1, object->last, length);
        object->length = base + 1 + length;
        object->name[object->length] = '\0';
    }
    object->from_descriptor = false;
    return 0;
}

struct path_verdict object_verdict(const struct object *object)
{
    if (object->denied_by != NULL)
        return (struct path_verdict){0, object->denied_by};
    return (object->from_descriptor ? judge_descriptor_name : judge_name)(object->name, object->length);
}

int64_t object_require(const struct object *object, enum operation op)
{
    if ((object_verdict(object).access & operation_right(op)) == 0)
        return deny_name(op, object->name, object->denied_by);
    excuse_name(op, object->name);
    return 0;
}

int64_t object_spare_device(const struct object *object, const char *last)
{
    struct stat status = {0};
    size_t parent = object->length;
    while (parent > 1 && object->name[--parent] != '/')
        continue;
    if ((judge_name(object->name, parent).access & ACCESS_WRITE) != 0 ||
        KERNEL(SYS_newfstatat, object->claim.fd, last, &status, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) < 0 ||
        (!S_ISCHR(status.st_mode) && !S_ISBLK(status.st_mode)))
        return 0;
    return report_refused(EACCES, "a change to the device %s: it needs files.write for its folder",
                          object->name);
}

int64_t object_require_change(const struct object *object)
{
    struct stat status = {0};
    if (object->name[0] != '/' || (undeleted_length(object->name, object->length) < object->length &&
                                   KERNEL(SYS_fstat, object->claim.fd, &status) == 0 && status.st_nlink == 0))
        return 0;
    const int64_t result = object_require(object, OP_WRITE);
    return result < 0 ? result : object_spare_device(object, "");
}
