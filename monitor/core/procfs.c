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

/* The first is quicker to look up, but is gone once the first thread has exited. */
const char *image_path(void)
{
    return task_self()->tid == task_self()->pid ? "/proc/self/exe" : "/proc/thread-self/exe";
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

/* If `text` starts with the prefix and a number, returns what follows those. Otherwise returns NULL. */
static const char *after_number(const char *text, const char *prefix, uint64_t *number)
{
    const size_t length = strlen(prefix);
    const char *rest = strncmp(text, prefix, length) == 0 ? parse_number(text + length, 10, number) : NULL;
    return rest != NULL && (*rest == '/' || *rest == '\0') ? rest : NULL;
}

const char *own_proc_entry(const char *name)
{
    uint64_t pid = 0;
    const char *rest = after_number(name, "/proc/", &pid);
    return pid == (uint64_t)task_self()->pid ? rest : NULL;
}

enum proc_link proc_link_at(const char *name, int32_t *fd)
{
    uint64_t number = 0;
    const char *entry = after_number(name, "/proc/", &number);
    if (entry == NULL)
        return PROC_NONE;
    const char *task = after_number(entry, "/task/", &number);
    const char *rest = task != NULL ? task : entry;
    if (strncmp(rest, "/ns/", strlen("/ns/")) == 0)
        return PROC_NAMESPACE;
    if (own_proc_entry(name) == NULL)
        return PROC_OTHER;
    if (after_number(rest, "/fd/", &number) != NULL && number <= INT32_MAX) {
        *fd = (int32_t)number;
        return PROC_OWN_DESCRIPTOR;
    }
    return strcmp(rest, "/exe") == 0    ? PROC_OWN_EXE
           : strcmp(rest, "/cwd") == 0  ? PROC_OWN_CWD
           : strcmp(rest, "/root") == 0 ? PROC_OWN_ROOT
                                        : PROC_OTHER;
}

bool on_procfs(int32_t fd)
{
    struct statfs status = {0};
    const int64_t result =
        fd == AT_FDCWD ? AS_MONITOR(SYS_statfs, ".", &status) : AS_MONITOR(SYS_fstatfs, fd, &status);
    return result < 0 || status.f_type == PROC_SUPER_MAGIC;
}
