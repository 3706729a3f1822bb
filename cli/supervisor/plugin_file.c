#include "cli/supervisor/plugin_file.h"

#include "cli/profile/path.h"
#include "runtime/page.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t result_of(int64_t result)
{
    return result < 0 ? -errno : result;
}

/* Leaves out the parts that are empty or ".", which every relative path would otherwise have in its way. */
static const char *absolute(struct context *context, const struct file_scope *scope, const char *text)
{
    const char *given = copy_text(context, text, strnlen(text, PATH_MAX - 1));
    if (*given == '\0')
        return given;
    const char *path = *given == '/' ? given : path_join(context, scope->folder, given);
    text_buffer clean = {0};
    for (size_t length = 0; *(path += strspn(path, "/")) != '\0'; path += length) {
        length = strcspn(path, "/");
        if (length != 1 || *path != '.')
            append_text(context, &clean, path - 1, length + 1);
    }
    return clean.count != 0 ? clean.items : "/";
}

/* SQLite and its kin keep files beside the one that they are given, with a suffix after a hyphen or a dot. */
static bool is_in_scope(struct context *context, const struct file_scope *scope, const char *path)
{
    if (scope->only == NULL)
        return true;
    for (size_t i = 0; i < scope->only->count && strstr(format(context, "%s/", path), "/../") == NULL; i++) {
        const char *named = absolute(context, scope, scope->only->items[i]);
        const size_t length = strlen(named);
        if (strncmp(path, named, length) == 0 &&
            (path[length] == '\0' || path[length] == '/' ||
             (strchr("-.", path[length]) != NULL && strchr(path + length, '/') == NULL)))
            return true;
    }
    return false;
}

static int64_t open_path(const char *path, uint64_t flags, uint64_t mode, bool follows)
{
    const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    const struct open_how how = {(uint32_t)flags | ((flags & O_PATH) != 0 ? 0 : O_NOCTTY),
                                 creates ? mode & ACCESSPERMS : 0,
                                 follows ? RESOLVE_NO_MAGICLINKS : RESOLVE_NO_SYMLINKS};
    return result_of(syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how));
}

/* Makes or removes the name `path`, or moves it to `other`. */
static int64_t change_name(struct context *context, uint32_t number, const char *path, const char *other,
                           uint64_t mode)
{
    if (*path == '\0' || *other == '\0')
        return -ENOENT;
    const int from = (int)open_path(path_parent(context, path), O_PATH | O_DIRECTORY, 0, false);
    const int to = (int)open_path(path_parent(context, other), O_PATH | O_DIRECTORY, 0, false);
    const char *name = basename(path);
    const int64_t result = from < 0               ? from
                           : to < 0               ? to
                           : number == SYS_rename ? result_of(renameat(from, name, to, basename(other)))
                           : number == SYS_mkdir
                               ? result_of(mkdirat(from, name, (mode_t)mode))
                               : result_of(unlinkat(from, name, number == SYS_rmdir ? AT_REMOVEDIR : 0));
    close(from);
    close(to);
    return result;
}

static int64_t run(struct context *context, const struct file_scope *scope, uint32_t number, uint64_t arg[6])
{
    const bool is_at = number == SYS_openat || number == SYS_newfstatat;
    const char *path = (const char *)arg[is_at];
    if (is_at && (int32_t)arg[0] != AT_FDCWD)
        return -ENOSYS;
    switch (number) {
    case SYS_open:
    case SYS_openat: {
        const uint64_t flags = arg[is_at + 1];
        const bool only_reads = (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY;
        return is_in_scope(context, scope, path)
                   ? open_path(path, flags, arg[is_at + 2], only_reads && scope->only == NULL)
                   : -EACCES;
    }
    case SYS_unlink:
    case SYS_mkdir:
    case SYS_rmdir:
    case SYS_rename: {
        const char *other = number == SYS_rename ? (const char *)arg[1] : path;
        return is_in_scope(context, scope, path) && is_in_scope(context, scope, other)
                   ? change_name(context, number, path, other, arg[1])
                   : -EACCES;
    }
    case SYS_getcwd: {
        const char *folder = absolute(context, scope, ".");
        return strlen(folder) < arg[1] ? sprintf((char *)arg[0], "%s", folder) + 1 : -ERANGE;
    }
    case SYS_readlink: /* the links of /proc are the supervisor's */
        return is_in_scope(context, scope, path) ? result_of(readlink(path, (char *)arg[1], arg[2]))
                                                 : -EACCES;
    case SYS_fcntl: /* the other commands take pointers, or would have signals sent */
        if ((uint32_t)arg[1] > F_SETFL && (int32_t)arg[1] != F_DUPFD_CLOEXEC &&
            file_argument(number, arg, 2).flow == 0)
            return -EINVAL;
        __attribute__((fallthrough));
    case SYS_read:
    case SYS_write:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_lseek:
    case SYS_close:
    case SYS_dup:
    case SYS_fstat:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_ftruncate:
    case SYS_flock:
    case SYS_getdents64:
    case SYS_stat:
    case SYS_lstat:
    case SYS_newfstatat:
    case SYS_access:
        return result_of(syscall(number, arg[0], arg[1], arg[2], arg[3]));
    default:
        return -ENOSYS;
    }
}

int64_t plugin_file_call(const struct file_scope *scope, struct file_channel *channel)
{
    struct context context = {0};
    const uint32_t number = *(volatile uint32_t *)&channel->number;
    uint64_t arg[6];
    memcpy(arg, channel->arg, sizeof arg);
    for (uint32_t i = 0; i < 6; i++) {
        const struct argument argument = file_argument(number, arg, i);
        if (argument.type == ARG_PATH)
            arg[i] = (uint64_t)absolute(&context, scope, channel->path[i % 2]);
        else if (argument.flow != 0)
            arg[i] = (uint64_t)channel->data;
        if (argument.extent != EXTENT_ONE)
            arg[argument.counter] = lesser(arg[argument.counter], sizeof channel->data);
    }
    const int64_t result = run(&context, scope, number, arg);
    context_free(&context);
    return result;
}
