#include "monitor/reports/report.h"

#include "abi/settings.h"
#include "gate/call.h"
#include "monitor/core/pin.h"
#include "monitor/reports/audit_ring.h"
#include "runtime/format.h"
#include "runtime/string.h"
#include "sigstack/sigstack.h"

#include <errno.h>
#include <linux/prctl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define LINE_SIZE 4096 /* one write of this much to a pipe is atomic */
#define TARGET_SHOWN 1200

/* Hashes of the causes reported so far. A collision costs only a repeated line. */
static _Atomic uint64_t reported[1024];

static bool first_time(const char *cause)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (; *cause != '\0'; cause++)
        hash = (hash ^ (uint8_t)*cause) * UINT64_C(0x100000001b3);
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

static void write_line(const char *text, bool fatal)
{
    struct stat status = {0};
    struct pollfd output = {.fd = 2};
    if (AS_MONITOR(SYS_fstat, 2, &status) < 0 || status.st_dev != settings.stderr_device ||
        status.st_ino != settings.stderr_inode)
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
static void write_about_program(const char *verb, const char *what, size_t what_length, const char *why,
                                bool fatal)
{
    char name[16] = "";
    char text[LINE_SIZE];
    AS_MONITOR(SYS_prctl, PR_GET_NAME, name);
    format(text, sizeof text, "%s %.*s (%s, pid %d)%s", verb, (int32_t)what_length, what, name,
           (int32_t)AS_MONITOR(SYS_getpid), why);
    write_line(text, fatal);
}

/* `cause` is "WHAT: WHY", with the colon at `split`. */
static void write_once(const char *verb, const char *cause, size_t split, enum record_outcome outcome)
{
    const bool fatal = outcome == OUTCOME_KILLED;
    PIN(output);
    if (!settings.quiet && first_time(cause) && (fatal || pin_use(&output, 2) == 0))
        write_about_program(verb, cause, split, cause + split, fatal);
}

static _Noreturn void end_by_sigsys(void)
{
    const struct action by_default = {0};
    const uint64_t sigsys = SIGNAL_BIT(SIGSYS);
    AS_MONITOR(SYS_rt_sigaction, SIGSYS, &by_default, NULL, sizeof sigsys);
    AS_MONITOR(SYS_rt_sigprocmask, SIG_UNBLOCK, &sigsys, NULL, sizeof sigsys);
    AS_MONITOR(SYS_tkill, AS_MONITOR(SYS_gettid), SIGSYS);
    monitor_tampered("SIGSYS did not end it");
}

/* Other errors are those of a kernel that lacks something, and programs go on another way. */
static enum record_outcome outcome_of(int32_t error)
{
    return settings.kill && (error == EACCES || error == EPERM) ? OUTCOME_KILLED : OUTCOME_DENIED;
}

static int64_t violation(int32_t error)
{
    if (outcome_of(error) == OUTCOME_KILLED)
        end_by_sigsys();
    return -error;
}

/* The record goes first: the program can make a write to descriptor 2 block. */
static void tell(enum record_outcome outcome, struct question question, const char *denied_by)
{
    const bool excused = outcome == OUTCOME_PERMITTED;
    audit_ring_post(outcome, false, question, denied_by);
    if (excused && settings.learning)
        return;
    char cause[LINE_SIZE];
    const size_t split = format(cause, sizeof cause, "%s %.*s", operation_name(question.op),
                                (int32_t)lesser(question.length, TARGET_SHOWN), question.target);
    const size_t length = split + format(cause + split, sizeof cause - split, ": ");
    advice_reason(cause + length, sizeof cause - length, question, denied_by);
    write_once(excused ? "would deny" : "denied", cause, split, outcome);
}

int64_t report_denied(struct question question, const char *denied_by)
{
    tell(outcome_of(EACCES), question, denied_by);
    return violation(question.op == OP_SYSCALL ? EPERM : EACCES);
}

int64_t report_against_profile(struct question question, const char *denied_by)
{
    if (!settings.permissive)
        return report_denied(question, denied_by);
    tell(OUTCOME_PERMITTED, question, denied_by);
    return 0;
}

int64_t report_refused(int32_t error, const char *pattern, ...)
{
    char cause[LINE_SIZE];
    va_list values;
    va_start(values, pattern);
    size_t split = format_list(cause, sizeof cause, pattern, values);
    va_end(values);
    /* From the end, since WHAT may hold a file's name; and not within a line of a profile that WHY quotes. */
    for (bool quoted = false; split > 0 && (quoted || cause[split] != ':' || cause[split + 1] != ' ');
         split--)
        quoted ^= cause[split] == '`';
    audit_ring_post(outcome_of(error), true, (struct question){.target = cause, .length = split},
                    cause + split + (split > 0 ? strlen(": ") : 0));
    write_once("refused", cause, split, outcome_of(error));
    return violation(error);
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
void monitor_tampered(const char *what)
{
    static const struct timespec grace = {.tv_sec = 1};
    static _Atomic int64_t doomed; /* a pid, since other processes may share this memory */
    const int64_t pid = AS_MONITOR(SYS_getpid);
    char why[256];
    format(why, sizeof why, ": %s", what);
    if (atomic_exchange(&doomed, pid) == pid)
        AS_MONITOR(SYS_nanosleep, &grace, NULL);
    else
        write_about_program("killed", "the program", strlen("the program"), why, true);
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
