#include "cli/supervisor/audit.h"

#include "cli/profile/path.h"
#include "cli/profile/pattern.h"
#include "cli/supervisor/outlet.h"
#include "cli/supervisor/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BACKLOG_SIZE ((size_t)4 << 20)

struct audit {
    int fd;
    const char *path; /* the real path of a regular file; NULL for a pipe */
    bool inside_line; /* the file ends with a line that another run could not finish */
    char *backlog;    /* what is still to be written; BACKLOG_SIZE bytes, allocated at the first line */
    size_t waiting;   /* the number of bytes in it */
};

/* Rules name files, so a rotated copy is protected only under the names that rotation usually gives it: for
 * a.json, those are a.json.1.gz, a.json-20260301, a.json.old, a.json.bak, a.json~, a.1.json and the like. */
static void protect_rotated(struct context *context, const char *path, struct rules *rules)
{
    const char *name = pattern_escape(context, basename(path));
    const char *dot = strrchr(name, '.');
    const char *patterns[] = {
        format(context, "%s[._-][0-9]*", name),
        format(context, "%s.old", name),
        format(context, "%s.bak", name),
        format(context, "%s~", name),
        dot != NULL ? format(context, "%.*s[.-][0-9]*%s", (int)(dot - name), name, dot) : NULL,
    };
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns && patterns[i] != NULL; i++) {
        struct path_rule rule = {path_parent(context, path), .remove = ACCESS_WRITE,
                                 .origin.name = "the protection of the audit file", .guard = true};
        APPEND(context, &rule.parts, patterns[i]);
        APPEND(context, &rules->paths, rule);
    }
}

static bool ends_inside_line(const char *path)
{
    char last = '\n';
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool inside = lseek(fd, -1, SEEK_END) >= 0 && read(fd, &last, 1) == 1 && last != '\n';
    close(fd);
    return inside;
}

struct audit *audit_open(struct context *context, const char *name, const inherited_list *inherited,
                         struct rules *rules)
{
    struct audit *audit = allocate(context, sizeof *audit);
    audit->fd = report_file_open(context, "audit", name, false, inherited, rules);
    if (audit->fd < 0)
        return NULL;
    char real[PATH_MAX];
    if (realpath(format(context, "/proc/self/fd/%d", audit->fd), real) != NULL) {
        audit->path = format(context, "%s", real);
        audit->inside_line = ends_inside_line(real);
        protect_rotated(context, audit->path, rules);
    }
    return audit;
}

/* The program can put nothing at the protected path, so a file that is there comes from whoever rotates. If
 * that file is unfit, lines keep going to the old one. */
static void follow_rotation(struct audit *audit)
{
    struct stat open_file;
    struct stat named;
    if (audit->path == NULL || fstat(audit->fd, &open_file) != 0 ||
        (lstat(audit->path, &named) == 0 && named.st_dev == open_file.st_dev &&
         named.st_ino == open_file.st_ino))
        return;
    const int fd = open(audit->path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                        open_file.st_mode & ACCESSPERMS);
    if (fd < 0)
        return;
    if (fstat(fd, &named) == 0 && S_ISREG(named.st_mode) && named.st_nlink == 1 && dup2(fd, audit->fd) >= 0)
        audit->inside_line = ends_inside_line(audit->path);
    close(fd);
}

/* Cuts off the part of a line that a short write has left, unless another writer has added to the file. */
static bool take_back(const struct audit *audit, size_t count)
{
    struct stat status;
    const off_t end = lseek(audit->fd, 0, SEEK_CUR);
    return fstat(audit->fd, &status) == 0 && status.st_size == end &&
           ftruncate(audit->fd, end - (off_t)count) == 0;
}

/* Returns false with errno set if lines remain. */
static bool write_backlog(struct audit *audit)
{
    follow_rotation(audit);
    if (audit->inside_line && !write_text(audit->fd, "\n"))
        return false;
    audit->inside_line = false;
    size_t written = 0;
    for (ssize_t count = 0; written < audit->waiting; written += (size_t)count)
        if ((count = TEMP_FAILURE_RETRY(
                 write(audit->fd, audit->backlog + written, audit->waiting - written))) <= 0)
            break;
    const int error = errno;
    const char *last = memrchr(audit->backlog, '\n', written);
    const size_t whole = last != NULL ? (size_t)(last + 1 - audit->backlog) : 0;
    audit->inside_line = written > whole && !take_back(audit, written - whole);
    audit->waiting -= whole;
    memmove(audit->backlog, audit->backlog + whole, audit->waiting);
    errno = error;
    return audit->waiting == 0;
}

static bool keep(struct audit *audit, const char *line)
{
    const size_t length = strlen(line);
    if (audit->backlog == NULL)
        audit->backlog = malloc(BACKLOG_SIZE);
    if (audit->backlog == NULL || length > BACKLOG_SIZE - audit->waiting)
        return false;
    memcpy(audit->backlog + audit->waiting, line, length);
    audit->waiting += length;
    return true;
}

bool audit_write(struct audit *audit, const char *line)
{
    struct context context = {0};
    const bool was_failing = audit->waiting > 0;
    audit_retry(audit);
    const bool written = keep(audit, line) && write_backlog(audit);
    if (!written && !was_failing)
        outlet_write(format(&context, "lzbox: cannot write the audit: %s\n", strerror(errno)));
    context_free(&context);
    return written;
}

void audit_retry(struct audit *audit)
{
    if (audit->waiting > 0)
        write_backlog(audit);
}
