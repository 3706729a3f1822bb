/* Names of descriptors, and of the process's own entry in /proc. */
#include "monitor/core/procfs.h"

#include "gate/call.h"
#include "monitor/core/task.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>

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
    int64_t length = fd == AT_FDCWD ? AS_MONITOR(SYS_getcwd, name, PATH_MAX) : -ENOENT;
    if (length > 0)
        return name[0] == '/' ? length - 1 : -EACCES;
    char path[DESCRIPTOR_PATH_SIZE];
    descriptor_path(fd, path);
    length = AS_MONITOR(SYS_readlink, path, name, PATH_MAX);
    if (length < 0)
        return length == -ENOENT ? -EBADF : length;
    name[length] = '\0';
    return length;
}

const char *own_proc_entry(const char *name)
{
    static const char proc[] = "/proc/";
    uint64_t pid = 0;
    const char *rest =
        strncmp(name, proc, strlen(proc)) == 0 ? parse_number(name + strlen(proc), 10, &pid) : NULL;
    return rest != NULL && pid == (uint64_t)task_self()->pid && (*rest == '/' || *rest == '\0') ? rest : NULL;
}

bool on_procfs(int32_t fd)
{
    struct statfs status = {0};
    const int64_t result =
        fd == AT_FDCWD ? AS_MONITOR(SYS_statfs, ".", &status) : AS_MONITOR(SYS_fstatfs, fd, &status);
    return result < 0 || status.f_type == PROC_SUPER_MAGIC;
}
