/* Lists the open descriptors from /proc/self/fd. */
#include "cli/profile/inherited.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void add_descriptor(struct context *context, int folder, const char *name, inherited_list *files)
{
    const int fd = (int)strtol(name, NULL, 10);
    const int flags = fcntl(fd, F_GETFL);
    struct stat status;
    if (fd == folder || flags < 0 || (flags & O_PATH) != 0 || fstat(fd, &status) != 0)
        return;
    const int mode = flags & O_ACCMODE;
    struct inherited_file file = {
        .fd = fd,
        .type = status.st_mode & S_IFMT,
        .readable = mode == O_RDONLY || mode == O_RDWR,
        .writable = mode == O_WRONLY || mode == O_RDWR,
    };
    char path[PATH_MAX];
    const ssize_t length = readlinkat(folder, name, path, sizeof path);
    if (length > 0 && path[0] == '/')
        file.path = copy_text(context, path, (size_t)length);
    APPEND(context, files, file);
}

bool inherited_find(struct context *context, inherited_list *files)
{
    DIR *folder = opendir("/proc/self/fd");
    if (folder == NULL)
        return FAIL(context, NULL, "cannot list /proc/self/fd: %s", strerror(errno));
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (entry->d_name[0] != '.')
            add_descriptor(context, dirfd(folder), entry->d_name, files);
    closedir(folder);
    return true;
}

/* The clock is read first, so that a file which changes after its fstat counts as newer than the sandbox. */
void inherited_describe(const inherited_list *files, struct settings *wanted)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    wanted->started = now.tv_sec * 1000000000 + now.tv_nsec;
    for (size_t i = 0; i < files->count; i++) {
        struct stat status;
        if (!files->items[i].writable || fstat(files->items[i].fd, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        const int64_t changed = status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec;
        if (wanted->inherited_count < INHERITED_MAX)
            wanted->inherited[wanted->inherited_count++] = changed;
        else if (changed < wanted->started)
            wanted->started = changed;
    }
}
