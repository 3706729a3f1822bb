/* Asks the kernel which processes are inside the sandbox. */
#include "monitor/calls/inside.h"

#include "abi/settings.h"
#include "monitor/core/pin.h"
#include "monitor/core/procfs.h"
#include "monitor/core/task.h"
#include "monitor/reports/decision.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Reads the number that follows `label` at the start of a line in a file of /proc. Returns a negative errno
 * if there is none. The program can read the same descriptor, but pread does not depend on its offset. */
static int64_t read_field(int32_t dir, const char *path, const char *label)
{
    char text[2048] = "\n";
    uint64_t value = 0;
    PIN(file);
    int64_t length = open_own(&file, dir, path, (struct open_how){.flags = O_RDONLY});
    if (length == 0)
        length = AS_MONITOR(SYS_pread64, file.fd, text + 1, sizeof text - 2, 0);
    for (const char *at = text; at < text + length; at++) {
        if (*at != '\n' || strncmp(at + 1, label, strlen(label)) != 0)
            continue;
        for (at += 1 + strlen(label); *at == ' ' || *at == '\t';)
            at++;
        return parse_number(at, 10, &value) != NULL ? (int64_t)value : -ESRCH;
    }
    return -ESRCH;
}

/* prlimit reads only the limits of the caller's own user. A process that /proc hides as well counts as
 * outside. */
static int64_t check_mark(int32_t pid)
{
    char path[32];
    struct rlimit limit = {0};
    const int64_t result = AS_MONITOR(SYS_prlimit64, pid, RLIMIT_LOCKS, NULL, &limit);
    if (result == -ESRCH)
        return result;
    format(path, sizeof path, "/proc/%d/limits", pid);
    const uint64_t mark =
        result == 0 ? limit.rlim_cur : (uint64_t)read_field(AT_FDCWD, path, "Max file locks");
    return mark == settings.signal_mark ? 0 : -EPERM;
}

int64_t inside_process(int32_t pid)
{
    return settings.signal_outside     ? 0
           : settings.signal_mark != 0 ? check_mark(pid)
                                       : AS_MONITOR(SYS_kill, pid, 0);
}

bool inside_has_monitor(int32_t pid)
{
    static const char image[] = "/memfd:lzbox";
    char path[32];
    char link[sizeof image] = "";
    if (!settings.signal_outside || pid == task_self()->pid)
        return inside_process(pid) == 0;
    format(path, sizeof path, "/proc/%d/exe", pid);
    return AS_MONITOR(SYS_readlink, path, link, strlen(image)) > 0 && strcmp(link, image) == 0;
}

/* Another procfs may belong to another pid namespace, whose numbers mean nothing here. */
int64_t inside_pid_of(int32_t fd)
{
    char path[48];
    struct stat given = {0};
    struct stat known = {0};
    format(path, sizeof path, "/proc/thread-self/fdinfo/%d", fd);
    if (!on_procfs(fd))
        return read_field(AT_FDCWD, path, "Pid:");
    const bool same = AS_MONITOR(SYS_fstat, fd, &given) == 0 && AS_MONITOR(SYS_stat, "/proc", &known) == 0 &&
                      given.st_dev == known.st_dev;
    return same ? read_field(fd, "status", "Pid:") : -EPERM;
}

int64_t inside_each(int32_t group, int64_t (*visit)(int32_t pid, const void *data), const void *data)
{
    _Alignas(struct dirent64) char entries[2048];
    PIN(proc);
    int64_t length = open_own(&proc, AT_FDCWD, "/proc", (struct open_how){.flags = O_DIRECTORY});
    int64_t result = length < 0 ? length : -ESRCH;
    while (length >= 0 && (length = AS_MONITOR(SYS_getdents64, proc.fd, entries, sizeof entries)) > 0)
        for (const char *at = entries; at < entries + length; at += ((const struct dirent64 *)at)->d_reclen) {
            uint64_t pid = 0;
            if (parse_number(((const struct dirent64 *)at)->d_name, 10, &pid) == NULL ||
                pid == (uint64_t)task_self()->pid ||
                (group != -1 ? AS_MONITOR(SYS_getpgid, pid) != group : pid == 1))
                continue;
            const int64_t outcome = visit((int32_t)pid, data);
            result = result == 0 || outcome == -ESRCH ? result : outcome;
        }
    return result;
}

static int64_t visit_member(int32_t pid, const void *unused)
{
    (void)unused;
    return inside_process(pid);
}

/* A process of the sandbox can join no group that was made outside, so one member inside is proof. The leader
 * is usually there to ask. kill cannot name group 1. */
int64_t inside_group(int32_t group)
{
    if (settings.signal_outside)
        return 0;
    if (group == settings.shared_group)
        return -EPERM;
    if (AS_MONITOR(SYS_getpgid, 0) == group ||
        (AS_MONITOR(SYS_getpgid, group) == group && inside_process(group) == 0))
        return 0;
    return settings.signal_mark != 0 || group == 1 ? inside_each(group, visit_member, NULL)
                                                   : AS_MONITOR(SYS_kill, -group, 0);
}

int64_t inside_require(int64_t result, const char *what, int32_t number)
{
    return result != -EPERM ? result
                            : refuse(EPERM, "it needs `signal_outside: true`", "%s %d", what, number);
}
