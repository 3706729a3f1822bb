#include "cli/supervisor/report_file.h"

#include "cli/profile/file_rule.h"
#include "cli/profile/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One past 2 is taken for the caller's way of handing the file over, as in --audit >(jq .). */
static bool withhold_descriptors(const struct stat *report, const inherited_list *inherited)
{
    for (size_t i = 0; i < inherited->count; i++) {
        const int fd = inherited->items[i].fd;
        struct stat status;
        if (fstat(fd, &status) == 0 && status.st_dev == report->st_dev && status.st_ino == report->st_ino &&
            (fd <= STDERR_FILENO || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0))
            return false;
    }
    return true;
}

/* Returns what is wrong, or NULL. */
static const char *secure(struct context *context, int fd, const char *protection,
                          const inherited_list *inherited, struct rules *rules)
{
    struct stat status;
    char real[PATH_MAX] = "";
    if (fstat(fd, &status) != 0 || fcntl(fd, F_SETFL, O_APPEND) != 0 ||
        readlink(format(context, "/proc/self/fd/%d", fd), real, sizeof real - 1) < 0)
        return strerror(errno);
    if (!withhold_descriptors(&status, inherited))
        return "it is the program's standard input, output or error, so the program could forge lines";
    if (!S_ISREG(status.st_mode))
        return S_ISFIFO(status.st_mode) && real[0] != '/'
                   ? NULL
                   : "it must be a regular file, or a pipe with no name";
    if (status.st_nlink > 1)
        return "it has a second name, by which the program could write it";
    file_rule_protect(context, format(context, "%s", real), protection, rules);
    return NULL;
}

int report_file_open(struct context *context, const char *what, const char *name, bool afresh,
                     const inherited_list *inherited, struct rules *rules)
{
    const char *protection = format(context, "the protection of the %s file", what);
    const char *path = path_absolute(context, NULL, NULL, name);
    if (path == NULL)
        return -1;
    const int opened = open(name, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
    /* If descriptor 2 is closed, messages must not end up in this file. */
    const int fd = opened < 0 ? -1 : fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const char *problem = fd < 0 ? strerror(errno) : NULL;
    if (opened >= 0)
        close(opened);
    if (problem == NULL)
        problem = secure(context, fd, protection, inherited, rules);
    if (problem == NULL && afresh && ftruncate(fd, 0) != 0 && errno != EINVAL) /* as a pipe says */
        problem = strerror(errno);
    if (problem != NULL) {
        set_error(context, NULL, "cannot write the %s to %s: %s", what, name, problem);
        return -1;
    }
    file_rule_protect(context, path, protection, rules);
    return fd;
}
