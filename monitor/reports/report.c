#include "monitor/reports/report.h"

#include "abi/settings.h"
#include "gate/call.h"
#include "gate/program.h"
#include "monitor/core/pin.h"
#include "monitor/reports/audit_ring.h"
#include "runtime/format.h"
#include "runtime/string.h"
#include "sigstack/sigstack.h"

#include <errno.h>
#include <linux/prctl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define TARGET_SHOWN 1200

/* Hashes of the causes reported so far. A collision costs only a repeated line. */
static _Atomic uint64_t reported[1024];

static bool first_time(const struct record *record)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325) +
                    (record->outcome << 8 | record->op << 12 | record->error << 16) +
                    ((uint64_t)record->call << 32) + ((uint64_t)thread_self()->domain << 24);
    for (size_t i = 0; i < record->length; i++)
        hash = (hash ^ (uint8_t)record->target[i]) * UINT64_C(0x100000001b3); /* FNV-1a */
    for (size_t i = 0; i < 8; i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&reported[(hash + i) % COUNT_OF(reported)], &found, hash))
            return true;
        if (found == hash)
            return false;
    }
    atomic_store(&reported[hash % COUNT_OF(reported)], hash);
    return true;
}

/* The program can make descriptor 2 block, and its other threads must not outlive a fatal line that way. */
static bool wrote_without_waiting(char *line, size_t length)
{
    struct pollfd output = {.fd = 2, .events = POLLOUT};
    return AS_MONITOR(SYS_poll, &output, 1, 0) != 1 ||
           AS_MONITOR(SYS_pwritev2, 2, (&(struct iovec){line, length}), 1, -1, 0, RWF_NOWAIT) != -EOPNOTSUPP;
}

static bool has_first_stderr(struct stat *status)
{
    return AS_MONITOR(SYS_fstat, 2, status) == 0 && status->st_dev == settings.stderr_device &&
           status->st_ino == settings.stderr_inode;
}

static void write_line(const char *text, bool fatal)
{
    struct stat status = {0};
    struct pollfd output = {.fd = 2};
    if (!has_first_stderr(&status))
        return;
    if (AS_MONITOR(SYS_poll, &output, 1, 0) > 0) /* nobody reads, so a write would raise SIGPIPE */
        return;
    char line[LINE_SIZE];
    size_t length = format(line, sizeof line, "lzbox: ");
    length += format_escaped(line + length, sizeof line - length - 1, text, strlen(text));
    line[length++] = '\n';
    if (fatal && !S_ISREG(status.st_mode) && wrote_without_waiting(line, length))
        return;
    while (AS_MONITOR(SYS_write, 2, line, length) == -EINTR)
        continue;
}

/* "WHAT (nginx, pid 812): WHY" */
static void write_about_program(const char *what, const char *why, bool fatal)
{
    char name[16] = "";
    char text[LINE_SIZE];
    AS_MONITOR(SYS_prctl, PR_GET_NAME, name);
    format(text, sizeof text, "%s (%s, pid %d): %s", what, name, (int32_t)AS_MONITOR(SYS_getpid), why);
    write_line(text, fatal);
}

static void write_record(const struct record *record)
{
    const bool fatal = record->outcome == OUTCOME_KILLED;
    const struct question question = {record->op, record->target, record->length};
    char what[TARGET_SHOWN];
    char why[LINE_SIZE];
    if (record->refusal)
        format(what, sizeof what, "refused %s", record->target);
    else
        format(what, sizeof what, "%s %s %s", record->outcome == OUTCOME_PERMITTED ? "would deny" : "denied",
               operation_name(record->op), record->target);
    if (record->domain[0] != '\0')
        format(what + strlen(what), sizeof what - strlen(what), " in the domain %s", record->domain);
    advice_reason(why, sizeof why, question, record->rule[0] != '\0' ? record->rule : NULL);
    PIN(output);
    if (fatal || pin_use(&output, 2) == 0)
        write_about_program(what, record->refusal ? record->rule : why, fatal);
}

/* The program can make a write to descriptor 2 block, so the record goes first. A datagram could be held up
 * too, and so a process that is about to be killed writes its own line where it can. */
void report_record(struct record *record)
{
    struct stat status = {0};
    const bool is_expected = record->outcome == OUTCOME_PERMITTED && settings.learning && !record->own_rules;
    const bool show = !settings.quiet && !record->quiet && !is_expected && first_time(record);
    const bool send = settings.rendezvous.has_ring ||
                      (show && (record->outcome != OUTCOME_KILLED || !has_first_stderr(&status)));
    const int64_t answer = send ? audit_ring_post(record) : RECORD_NOT_SHOWN;
    if (record->outcome == OUTCOME_RETURNED)
        return;
    if (answer < 0 && settings.recording)
        report_fatal(EXIT_UNUSABLE, "a call cannot be reported, so the process ends");
    if (show && answer != RECORD_TAKEN)
        write_record(record);
}

void report_result(const struct call *call, int64_t result)
{
    const struct syscall_row *row = syscall_row(call->number);
    if (result == -EAGAIN && (row->flags & STARTS_TASK) == 0)
        return;
    struct record record = {OUTCOME_RETURNED, .call = (int32_t)call->number,
                            .error = result < 0 ? (int32_t)-result : 0};
    for (size_t i = 0; i < COUNT_OF(record.arg) && record.length <= PATH_MAX; i++) {
        char *end = record.target + record.length;
        const int64_t length =
            row->arg[i].type == ARG_PATH ? program_string(end, call->arg[i], PATH_MAX) : -1;
        record.length += length >= 0 ? (uint32_t)length + 1 : 0;
    }
    if (call->number == SYS_bind)
        record.length = (uint32_t)program_read(record.target, call->arg[1], sizeof(struct sockaddr));
    report_record(&record);
}

void report_file_size(void)
{
    report_record(&(struct record){OUTCOME_RETURNED, .call = SYS_write, .error = EFBIG});
}

void report_line(const char *pattern, ...)
{
    char text[LINE_SIZE];
    va_list values;
    va_start(values, pattern);
    format_list(text, sizeof text, pattern, values);
    va_end(values);
    write_line(text, false);
}

void report_fatal(int32_t code, const char *pattern, ...)
{
    char text[LINE_SIZE];
    va_list values;
    va_start(values, pattern);
    format_list(text, sizeof text, pattern, values);
    va_end(values);
    write_line(text, true);
    for (;;)
        AS_MONITOR(SYS_exit_group, code);
}

/* Takes no lock, since the thread may hold any. Of threads that come at once, the first writes the line and
 * kills; the others give it time for that. */
void report_and_kill(const char *what)
{
    static const struct timespec grace = {.tv_sec = 1};
    static _Atomic int64_t doomed; /* a pid, since other processes may share this memory */
    const int64_t pid = AS_MONITOR(SYS_getpid);
    if (atomic_exchange(&doomed, pid) == pid)
        AS_MONITOR(SYS_nanosleep, &grace, NULL);
    else
        write_about_program("killed the program", what, true);
    AS_MONITOR(SYS_kill, pid, SIGKILL);
    for (;;)
        AS_MONITOR(SYS_exit_group, 128 + SIGKILL);
}

const char *error_text(int64_t result)
{
    static const struct {
        int32_t error;
        const char *text;
    } texts[] = {
        {ENOENT, "No such file or directory"},
        {EACCES, "Permission denied"},
        {EPERM, "Operation not permitted"},
        {ENOEXEC, "Exec format error"},
        {ELIBBAD, "Its ELF loader is not valid"},
        {ENOTDIR, "Not a directory"},
        {ELOOP, "Too many levels of links or interpreters"},
        {ENAMETOOLONG, "File name too long"},
        {E2BIG, "Argument list too long"},
        {ENOMEM, "Out of memory or mappings"},
        {EMFILE, "Too many open files"},
        {EEXIST, "Its addresses are taken"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (result == -texts[i].error)
            return texts[i].text;
    return "The file cannot be loaded";
}
