#include "cli/audit.h"

#include "cli/calls.h"
#include "cli/file_rule.h"
#include "cli/json.h"
#include "cli/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PROTECTION "the protection of the audit file"
#define REASON_SIZE 4096

/* One past 2 is taken for the caller's way of handing the file over, as in --audit >(jq .). */
static bool withhold_descriptors(const struct stat *audit, const inherited_list *inherited)
{
    for (size_t i = 0; i < inherited->count; i++) {
        const int fd = inherited->items[i].fd;
        struct stat status;
        if (fstat(fd, &status) == 0 && status.st_dev == audit->st_dev && status.st_ino == audit->st_ino &&
            (fd <= STDERR_FILENO || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0))
            return false;
    }
    return true;
}

/* Returns what is wrong, or NULL. */
static const char *secure(struct context *context, int fd, const inherited_list *inherited,
                          struct rules *rules)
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
    file_rule_protect(context, format(context, "%s", real), PROTECTION, rules);
    return NULL;
}

int audit_open(struct context *context, const char *name, const inherited_list *inherited,
               struct rules *rules)
{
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
        problem = secure(context, fd, inherited, rules);
    if (problem != NULL) {
        set_error(context, NULL, "cannot write the audit to %s: %s", name, problem);
        return -1;
    }
    file_rule_protect(context, path, PROTECTION, rules);
    return fd;
}

static const char *text_or_null(struct context *context, const char *text)
{
    return text == NULL || *text == '\0' ? "null" : json_string(context, text, strlen(text), NULL);
}

static const char *now(struct context *context)
{
    struct timespec time = {0};
    struct tm parts;
    char seconds[32] = "";
    if (clock_gettime(CLOCK_REALTIME, &time) == 0 && gmtime_r(&time.tv_sec, &parts) != NULL)
        strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", &parts);
    return format(context, "%s.%06ldZ", seconds, time.tv_nsec / 1000);
}

/* With a comma after each field. */
static const char *target_fields(struct context *context, const struct record *record)
{
    if (!record->refusal && record->op == OP_SYSCALL)
        return "";
    bool lossy = false;
    const char *key = record->refusal ? "what" : operation_right(record->op) != 0 ? "path" : "address";
    const char *fields =
        format(context, "\"%s\":%s,", key, json_string(context, record->target, record->length, &lossy));
    if (!lossy)
        return fields;
    text_buffer hex = {0};
    for (size_t i = 0; i < record->length; i++)
        append_text(context, &hex, format(context, "%02x", (uint8_t)record->target[i]), 2);
    return format(context, "%s\"hex\":\"%s\",", fields, hex.items);
}

static const char *line_for(struct context *context, const struct record *record)
{
    static const char *const verdicts[] = {
        [OUTCOME_DENIED] = "denied", [OUTCOME_PERMITTED] = "permitted", [OUTCOME_KILLED] = "killed"};
    char reason[REASON_SIZE];
    const char *rule = record->rule[0] != '\0' ? record->rule : NULL;
    advice_reason(reason, sizeof reason, (struct question){record->op, record->target, record->length}, rule);
    return format(context,
                  "{\"version\":1,\"time\":\"%s\",\"pid\":%d,\"program\":%s,\"syscall\":%s,\"op\":\"%s\",%s"
                  "\"rule\":%s,\"verdict\":\"%s\",\"reason\":%s}\n",
                  now(context), record->pid,
                  json_string(context, record->program, strlen(record->program), NULL),
                  text_or_null(context, call_name((uint32_t)record->call)),
                  record->refusal ? "other" : operation_name(record->op), target_fields(context, record),
                  text_or_null(context, record->refusal ? "lzbox" : rule), verdicts[record->outcome],
                  text_or_null(context, record->refusal ? rule : reason));
}

bool audit_write(int fd, const struct record *record)
{
    struct context context = {0};
    const bool written = write_text(fd, line_for(&context, record));
    const int error = errno;
    context_free(&context);
    errno = error;
    return written;
}
