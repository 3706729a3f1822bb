/* Calls that change a file, or read more than its metadata, without opening it. Each acts on a descriptor of
 * the file that was checked: by /proc/thread-self/fd/N, which leads to that very file, even if it is a
 * symbolic link. */
#include "gate/program.h"
#include "gate/thread.h"
#include "monitor/calls/handlers.h"
#include "monitor/paths/held_file.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

struct checked {
    char path[DESCRIPTOR_PATH_SIZE];
    char attribute[XATTR_NAME_MAX + 1];
};

static char *checked_path(const struct held_file *file)
{
    struct checked *checked = checked_arguments();
    descriptor_path(file->pin.fd, checked->path);
    return checked->path;
}

/* Makes the call on the file, whose path goes in argument `index`. If `found` is an error, the call is made
 * on a path that cannot exist, because the kernel tells of some bad arguments before it looks at the path. */
static int64_t act_on(const struct held_file *file, int64_t found, struct call call, size_t index)
{
    static const char nowhere[] = "/proc/-/-";
    call.arg[index] =
        (uint64_t)(found < 0 ? memcpy(checked_arguments(), nowhere, sizeof nowhere) : checked_path(file));
    const int64_t result = pass(&call);
    return found < 0 && result == -ENOENT ? found : result;
}

/* Makes the call `number`, which takes a path and then `rest`. */
static int64_t change_path(uint32_t number, int32_t dir, uint64_t path, uint32_t flags, const uint64_t *rest,
                           size_t count)
{
    HELD_FILE(file);
    int64_t result = (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) != 0
                         ? -EINVAL
                         : held_load(&file, dir, path, flags | HELD_TO_WRITE);
    if (result == 0)
        result = held_require_change(&file);
    struct call call = {number, {AT_FDCWD}};
    const size_t first = number == SYS_utimensat;
    memcpy(&call.arg[first + 1], rest, count * sizeof *rest);
    return act_on(&file, result, call, first);
}

/* Passes a call whose first argument is the descriptor. */
static int64_t change_descriptor(const struct call *call)
{
    HELD_FILE(file);
    const int64_t result = int_arg(call, 0) < 0 ? -EBADF : held_to_change(&file, int_arg(call, 0));
    return result < 0 ? result : pass(call);
}

int64_t sys_chmod(const struct call *call)
{
    return change_path(SYS_chmod, AT_FDCWD, call->arg[0], 0, &call->arg[1], 1);
}

int64_t sys_fchmod(const struct call *call)
{
    return change_descriptor(call);
}

int64_t sys_fchmodat(const struct call *call)
{
    return change_path(SYS_chmod, int_arg(call, 0), call->arg[1], 0, &call->arg[2], 1);
}

int64_t sys_fchmodat2(const struct call *call)
{
    return change_path(SYS_chmod, int_arg(call, 0), call->arg[1], int_arg(call, 3), &call->arg[2], 1);
}

int64_t sys_chown(const struct call *call)
{
    return change_path(SYS_chown, AT_FDCWD, call->arg[0], 0, &call->arg[1], 2);
}

int64_t sys_lchown(const struct call *call)
{
    return change_path(SYS_chown, AT_FDCWD, call->arg[0], AT_SYMLINK_NOFOLLOW, &call->arg[1], 2);
}

int64_t sys_fchown(const struct call *call)
{
    return change_descriptor(call);
}

int64_t sys_fchownat(const struct call *call)
{
    return change_path(SYS_chown, int_arg(call, 0), call->arg[1], int_arg(call, 4), &call->arg[2], 2);
}

/* Unlike metadata, the content of a file that has lost its name may still be another's. */
int64_t sys_truncate(const struct call *call)
{
    HELD_FILE(file);
    int64_t result =
        (int64_t)call->arg[1] < 0 ? -EINVAL : held_load(&file, AT_FDCWD, call->arg[0], HELD_TO_WRITE);
    if (result == 0)
        result = held_require(&file, OP_WRITE);
    if (file.pin.kind == PIN_OWN) /* it may wait for a lease */
        pin_detach(&file.pin);
    return result < 0 ? result : AS_PROGRAM(SYS_truncate, checked_path(&file), call->arg[1]);
}

int64_t sys_utime(const struct call *call)
{
    return change_path(SYS_utime, AT_FDCWD, call->arg[0], 0, &call->arg[1], 1);
}

int64_t sys_utimes(const struct call *call)
{
    return change_path(SYS_utimes, AT_FDCWD, call->arg[0], 0, &call->arg[1], 1);
}

static bool names_descriptor(const struct call *call)
{
    return call->arg[1] == 0 && int_arg(call, 0) != AT_FDCWD;
}

int64_t sys_futimesat(const struct call *call)
{
    if (names_descriptor(call))
        return change_descriptor(call);
    return change_path(SYS_utimes, int_arg(call, 0), call->arg[1], 0, &call->arg[2], 1);
}

int64_t sys_utimensat(const struct call *call)
{
    if (names_descriptor(call))
        return change_descriptor(call);
    return change_path(SYS_utimensat, int_arg(call, 0), call->arg[1], int_arg(call, 3), &call->arg[2], 1);
}

/* Each of the calls for extended attributes has three numbers in a row: by path, by link, by descriptor. */
static int64_t change_xattr(const struct call *call, uint32_t by_path)
{
    if (call->number == by_path + 2)
        return change_descriptor(call);
    const uint32_t flags = call->number == by_path ? 0 : AT_SYMLINK_NOFOLLOW;
    return change_path(by_path, AT_FDCWD, call->arg[0], flags, &call->arg[1], 4);
}

int64_t sys_set_xattr(const struct call *call)
{
    return change_xattr(call, SYS_setxattr);
}

int64_t sys_remove_xattr(const struct call *call)
{
    return change_xattr(call, SYS_removexattr);
}

/* Labels and access lists are metadata, which `ls -l` reads. Any other attribute is content. */
int64_t sys_get_xattr(const struct call *call)
{
    char *attribute = ((struct checked *)checked_arguments())->attribute;
    int64_t result = program_string(attribute, call->arg[1], XATTR_NAME_MAX + 1);
    if (result < 0)
        return result == -ENAMETOOLONG ? -ERANGE : result;
    const bool is_metadata = strncmp(attribute, "security.", strlen("security.")) == 0 ||
                             strncmp(attribute, "system.", strlen("system.")) == 0;
    if (is_metadata && !paths_are_virtual())
        return AS_PROGRAM(call->number, call->arg[0], attribute, call->arg[2], call->arg[3]);
    HELD_FILE(file);
    result = held_load(&file, AT_FDCWD, call->arg[0], call->number == SYS_getxattr ? 0 : AT_SYMLINK_NOFOLLOW);
    if (result == 0 && !is_metadata)
        result = held_require(&file, OP_READ);
    return result < 0 ? result
                      : AS_PROGRAM(SYS_getxattr, checked_path(&file), attribute, call->arg[2], call->arg[3]);
}

/* Events tell the names in a directory. */
int64_t sys_inotify_add_watch(const struct call *call)
{
    HELD_FILE(file);
    const uint32_t events = int_arg(call, 2);
    int64_t result =
        held_load(&file, AT_FDCWD, call->arg[1], events & IN_DONT_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0);
    if (result == 0)
        result = held_require(&file, OP_LIST);
    return act_on(&file, result, (struct call){call->number, {call->arg[0], 0, events & ~IN_DONT_FOLLOW}}, 1);
}
