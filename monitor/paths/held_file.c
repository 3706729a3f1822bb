/* Holds files through O_PATH descriptors, which give no access by themselves. */
#include "monitor/paths/held_file.h"

#include "gate/call.h"
#include "gate/program.h"
#include "monitor/paths/folder_name.h"
#include "monitor/paths/name_cache.h"
#include "monitor/paths/own_exe.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static int64_t read_name(struct held_file *file)
{
    int64_t length = folder_name(file->pin.fd, file->name);
    /* A file that is too deep to name was writable by the rules if it is open for writing. */
    const int64_t flags = length == -ENAMETOOLONG ? AS_MONITOR(SYS_fcntl, file->pin.fd, F_GETFL) : O_RDONLY;
    if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY)
        length = (int64_t)format(file->name, sizeof file->name, "a very deep file");
    file->length = length;
    file->from_descriptor = true;
    return length < 0 ? length : 0;
}

int64_t held_from_descriptor(struct held_file *file, int32_t fd)
{
    file->denied_by = NULL;
    file->own_exe = false;
    const int64_t result = pin_use(&file->pin, fd);
    return result < 0 ? result : read_name(file);
}

static int64_t hold(struct held_file *file, const struct lookup *lookup)
{
    if (lookup->found == FOUND_DESCRIPTOR)
        return held_from_descriptor(file, lookup->descriptor);
    file->denied_by = lookup->denied_by;
    file->own_exe = lookup->found == FOUND_OWN_EXE;
    file->from_descriptor = false;
    file->length = lookup->length;
    memcpy(file->name, lookup->name, lookup->length + 1);
    if (file->own_exe)
        return own_exe_copy(&file->pin);
    if ((lookup->flags & LOOKUP_PARENT) != 0) {
        file->last = lookup->last;
        return lookup_pin_parent(lookup, &file->pin);
    }
    struct open_how how = {.flags = O_PATH | (lookup->flags & LOOKUP_FOLLOW ? 0 : O_NOFOLLOW)};
    lookup_confine(lookup, &how);
    return lookup_outcome(open_own(&file->pin, lookup->dir, lookup->path, how));
}

static int64_t look_up(struct held_file *file, int32_t dir, const char *text, uint32_t flags,
                       enum operation op)
{
    LOOKUP(lookup, dir, text, flags, op);
    int64_t result = 0;
    while (lookup_next(&lookup, &result))
        result = hold(file, &lookup);
    return result;
}

int64_t held_open(struct held_file *file, int32_t dir, const char *text, uint32_t flags)
{
    if (text[0] == '\0' && (flags & AT_EMPTY_PATH) != 0)
        return held_from_descriptor(file, dir);
    return look_up(file, dir, text, flags & AT_SYMLINK_NOFOLLOW ? 0 : LOOKUP_FOLLOW,
                   flags & HELD_TO_WRITE  ? OP_WRITE
                   : flags & HELD_TO_EXEC ? OP_EXEC
                                          : OP_STAT);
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

int64_t held_parent(struct held_file *file, int32_t dir, const char *text)
{
    return look_up(file, dir, text, LOOKUP_PARENT, OP_WRITE);
}

struct target held_target(const struct held_file *file)
{
    return (struct target){file->name, file->length, file->from_descriptor,
                           .blocked = file->denied_by != NULL, .blocked_by = file->denied_by};
}

int64_t held_require(const struct held_file *file, enum operation op)
{
    const struct target target = held_target(file);
    return file->own_exe && op != OP_WRITE ? 0 : enforce(op, &target);
}

static bool may_write_folder_of(const char *name, size_t length)
{
    while (length > 1 && name[--length] != '/')
        continue;
    return (access_of(name, length, false) & ACCESS_WRITE) != 0;
}

int64_t held_refuse_device_change(const struct held_file *file, const char *last)
{
    struct stat status = {0};
    if (may_write_folder_of(file->name, file->length) ||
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

int64_t held_to_change(struct held_file *file, int32_t fd)
{
    uint64_t as_of = 0;
    file->denied_by = NULL;
    file->own_exe = false;
    int64_t result = pin_use(&file->pin, fd);
    if (result < 0)
        return result;
    /* A rule for the folder covers the file also if it is a device. */
    const int64_t length = name_cache_descriptor(fd, file->name, &as_of);
    if (length > 0 && file->name[0] == '/' && may_write_folder_of(file->name, length) &&
        decide(OP_WRITE, &(struct target){file->name, length, .from_descriptor = true}).decision == ALLOWED)
        return 0;
    result = read_name(file);
    return result < 0 ? result : held_require_change(file);
}
