#include "cli/supervisor/caller.h"

#include "cli/base/process_status.h"
#include "cli/profile/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

bool caller_read(struct context *context, pid_t tid, struct caller *caller)
{
    const char *status = process_status(context, tid);
    if (status == NULL)
        return false;
    *caller = (struct caller){
        .tid = tid,
        .parent = (pid_t)status_number(status, "PPid", 0, 10),
        .real_uid = (uid_t)status_number(status, "Uid", 0, 10),
        .effective_uid = (uid_t)status_number(status, "Uid", 1, 10),
        .saved_uid = (uid_t)status_number(status, "Uid", 2, 10),
        .file_uid = (uid_t)status_number(status, "Uid", 3, 10),
        .file_gid = (gid_t)status_number(status, "Gid", 3, 10),
        .capabilities = status_number(status, "CapEff", 0, 16),
    };
    return true;
}

const char *caller_path(struct context *context, const struct caller *caller, int32_t folder,
                        const char *text)
{
    char start[PATH_MAX] = "";
    const char *link = folder == AT_FDCWD ? format(context, "/proc/%d/cwd", caller->tid)
                                          : format(context, "/proc/%d/fd/%d", caller->tid, folder);
    if (*text != '/' && (readlink(link, start, sizeof start - 1) < 0 || start[0] != '/'))
        return NULL;
    char *path = format(context, "%s/%s", start, text);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    const char *name = basename(path);
    struct resolved parent;
    if (!path_resolve(context, path_parent(context, path), NULL, &parent))
        return NULL;
    return strcmp(name, ".") == 0 ? parent.real : path_join(context, parent.real, name);
}

/* These calls change only the calling thread. An ordinary user's supervisor has the caller's rights already.
 */
int caller_access(const struct caller *caller, uint64_t capabilities, const char *path, int mode)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct own[_LINUX_CAPABILITY_U32S_3] = {{0}};
    struct __user_cap_data_struct borrowed[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, own) != 0)
        return errno;
    memcpy(borrowed, own, sizeof own);
    for (size_t i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
        borrowed[i].effective = own[i].permitted & (uint32_t)(capabilities >> (32 * i));
    const gid_t gid = (gid_t)setfsgid(caller->file_gid);
    const uid_t uid = (uid_t)setfsuid(caller->file_uid);
    const bool allowed =
        syscall(SYS_capset, &header, borrowed) == 0 && faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
    const int error = allowed ? 0 : errno;
    setfsuid(uid);
    setfsgid(gid);
    syscall(SYS_capset, &header, own);
    return error;
}
