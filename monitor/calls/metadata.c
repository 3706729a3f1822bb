/* Calls that read the metadata of a path. They need no rule, and the dispatcher passes them on unless paths
 * are virtual. The kernel cannot be given the program's path then, so each acts on a descriptor of the file
 * found. */
#include "gate/program.h"
#include "gate/thread.h"
#include "monitor/calls/handlers.h"
#include "monitor/paths/held_file.h"
#include "monitor/paths/own_exe.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* An empty path asks about a descriptor that the program holds, as fstat does, so it needs no name. */
static int64_t find(struct held_file *file, int32_t dir, uint64_t path, uint32_t flags)
{
    char text[PATH_MAX];
    const bool may_be_empty = (flags & AT_EMPTY_PATH) != 0;
    const int64_t length = path == 0 && may_be_empty ? 0 : program_string(text, path, sizeof text);
    if (length == 0 && may_be_empty)
        return pin_use(&file->pin, dir);
    /* The kernel will get an empty path, with which it ignores flags that it does not know. */
    if ((flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE)) != 0)
        return -EINVAL;
    return length < 0 ? length : held_open(file, dir, text, flags & AT_SYMLINK_NOFOLLOW);
}

/* Makes the call `number`, which takes a directory and a path, and then `rest`, with AT_EMPTY_PATH in it. */
static int64_t ask(uint32_t number, int32_t dir, uint64_t path, uint32_t flags, const uint64_t rest[3])
{
    HELD_FILE(file);
    const int64_t result = find(&file, dir, path, flags);
    char *empty = memset(checked_arguments(), 0, 1);
    /* With no descriptor, the kernel still tells of a bad argument first. */
    const int64_t answer =
        AS_PROGRAM(number, result < 0 ? -1 : file.pin.fd, empty, rest[0], rest[1], rest[2]);
    return result < 0 && answer != -EINVAL ? result : answer;
}

static int64_t stat_at(int32_t dir, uint64_t path, uint64_t status, uint32_t flags)
{
    return ask(SYS_newfstatat, dir, path, flags, (uint64_t[3]){status, flags | AT_EMPTY_PATH});
}

int64_t sys_stat(const struct call *call)
{
    const uint32_t flags = call->number == SYS_lstat ? AT_SYMLINK_NOFOLLOW : 0;
    return stat_at(AT_FDCWD, call->arg[0], call->arg[1], flags);
}

int64_t sys_newfstatat(const struct call *call)
{
    return stat_at(int_arg(call, 0), call->arg[1], call->arg[2], int_arg(call, 3));
}

int64_t sys_statx(const struct call *call)
{
    const uint64_t rest[3] = {call->arg[2] | AT_EMPTY_PATH, call->arg[3], call->arg[4]};
    return ask(SYS_statx, int_arg(call, 0), call->arg[1], int_arg(call, 2), rest);
}

/* An open for writing would go on: by a rule, or within the mode of a descriptor that the program holds. */
static bool may_write(int32_t dir, uint64_t path, uint32_t flags)
{
    HELD_FILE(file);
    if (held_load(&file, dir, path, flags & (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) < 0)
        return false;
    const struct target target = held_target(&file);
    const struct verdict verdict = decide(OP_WRITE, &target);
    return verdict.decision < DENIED || (verdict.access & ACCESS_FILL) != 0 ||
           (file.from_descriptor && file.pin.fd >= 0 &&
            (AS_MONITOR(SYS_fcntl, file.pin.fd, F_GETFL) & O_ACCMODE) != O_RDONLY);
}

/* A script that asks before it writes gets the rules' answer, and takes its other way. Asking is no
 * violation. */
int64_t sys_access(const struct call *call)
{
    const size_t first = call->number != SYS_access;
    const int32_t dir = first != 0 ? int_arg(call, 0) : AT_FDCWD;
    const uint64_t path = call->arg[first];
    const uint64_t mode = call->arg[first + 1];
    const uint32_t flags = call->number == SYS_faccessat2 ? int_arg(call, 3) : 0;
    const int64_t result = paths_are_virtual() ? ask(SYS_faccessat2, dir, path, flags & ~AT_EACCESS,
                                                     (uint64_t[3]){mode, flags | AT_EMPTY_PATH})
                                               : pass(call);
    return result == 0 && (mode & W_OK) != 0 && !may_write(dir, path, flags) ? -EACCES : result;
}

int64_t sys_statfs(const struct call *call)
{
    HELD_FILE(file);
    const int64_t result = find(&file, AT_FDCWD, call->arg[0], 0);
    return result < 0 ? result : AS_PROGRAM(SYS_fstatfs, file.pin.fd, call->arg[1]);
}

int64_t sys_list_xattr(const struct call *call)
{
    HELD_FILE(file);
    const int64_t result =
        find(&file, AT_FDCWD, call->arg[0], call->number == SYS_llistxattr ? AT_SYMLINK_NOFOLLOW : 0);
    if (result < 0)
        return result;
    descriptor_path(file.pin.fd, checked_arguments());
    return AS_PROGRAM(SYS_listxattr, checked_arguments(), call->arg[1], call->arg[2]);
}

/* Gives the text that the program is to see, where that is not the kernel's. */
static int64_t read_found_link(const struct lookup *lookup, uint64_t buffer, int32_t size)
{
    char text[NAME_SIZE];
    int32_t unused;
    PIN(link);
    struct open_how how = {.flags = O_PATH | O_NOFOLLOW};
    lookup_confine(lookup, &how);
    int64_t length = lookup_outcome(open_own(&link, lookup->dir, lookup->path, how));
    if (length < 0 || (length = AS_MONITOR(SYS_readlinkat, link.fd, "", text, PATH_MAX)) < 0)
        /* By descriptor, ENOENT is what the kernel says of a file that is no link. */
        return length == -ENOENT && link.kind != PIN_NONE ? -EINVAL : length;
    text[length] = '\0';
    const enum proc_link kind = proc_link_at(name_map_below_root(lookup->name), &unused);
    if (kind == PROC_OWN_EXE)
        own_exe_name(text);
    const char *seen = kind == PROC_OWN_ROOT ? "/" : kind != PROC_NONE ? name_map_seen(text) : text;
    const size_t count = lesser(strlen(seen), size);
    return program_store(buffer, seen, count) ? (int64_t)count : -EFAULT;
}

/* Where paths are real, only /proc/self/exe needs another answer, and nothing needs to be free of races. */
static int64_t read_link(int32_t dir, uint64_t path, uint64_t buffer, int32_t size)
{
    char text[PATH_MAX];
    const int64_t length = size > 0 ? program_string(text, path, sizeof text) : -EINVAL;
    if (length < 0)
        return length;
    if (length == 0 || (!paths_are_virtual() && (length < 3 || strcmp(text + length - 3, "exe") != 0)))
        return AS_PROGRAM(SYS_readlinkat, dir,
                          length == 0 ? (uint64_t)memset(checked_arguments(), 0, 1) : path, buffer, size);
    LOOKUP(lookup, dir, text, 0, OP_STAT);
    int64_t result = 0;
    while (lookup_next(&lookup, &result))
        result = read_found_link(&lookup, buffer, size);
    return result;
}

int64_t sys_readlink(const struct call *call)
{
    return read_link(AT_FDCWD, call->arg[0], call->arg[1], int_arg(call, 2));
}

int64_t sys_readlinkat(const struct call *call)
{
    return read_link(int_arg(call, 0), call->arg[1], call->arg[2], int_arg(call, 3));
}
