#include "monitor/reports/report.h"

#include "abi/settings.h"
#include "gate/call.h"
#include "monitor/core/pin.h"
#include "runtime/format.h"
#include "runtime/string.h"
#include "sigstack/sigstack.h"

#include <errno.h>
#include <linux/prctl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define TARGET_SHOWN 1200

/* Hashes of the causes reported so far. A collision costs only a repeated line. */
static _Atomic uint64_t reported[1024];

static uint64_t add_to_hash(uint64_t hash, const char *text)
{
    for (; *text != '\0'; text++)
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3); /* FNV-1a */
    return hash;
}

static bool first_time(const char *what, const char *why)
{
    const uint64_t hash = add_to_hash(add_to_hash(UINT64_C(0xcbf29ce484222325), what), why);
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
static void write_about_program(const char *verb, const char *what, const char *why, bool fatal)
{
    char name[16] = "";
    char text[LINE_SIZE];
    AS_MONITOR(SYS_prctl, PR_GET_NAME, name);
    format(text, sizeof text, "%s %s (%s, pid %d): %s", verb, what, name, (int32_t)AS_MONITOR(SYS_getpid),
           why);
    write_line(text, fatal);
}

void report_verdict(struct verdict verdict, struct question question, bool fatal)
{
    static const char verbs[][12] = {[TOLERATED] = "would deny", [DENIED] = "denied", [REFUSED] = "refused"};
    const bool refused = verdict.decision == REFUSED;
    char what[LINE_SIZE];
    char why[LINE_SIZE];
    format(what, sizeof what, "%s%s%.*s", refused ? "" : operation_name(question.op), refused ? "" : " ",
           (int32_t)lesser(question.length, refused ? sizeof what : TARGET_SHOWN), question.target);
    if (refused)
        format(why, sizeof why, "%s", verdict.rule);
    else
        advice_reason(why, sizeof why, question, verdict.rule);
    PIN(output);
    if (first_time(what, why) && (fatal || pin_use(&output, 2) == 0))
        write_about_program(verbs[verdict.decision], what, why, fatal);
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
        write_about_program("killed", "the program", what, true);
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
